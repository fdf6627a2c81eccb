"""Evaluates a root module for what it creates in AWS."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, partial, reduce

from karplint.model import Bundle, Cause, Hidden, Position, SourceKind
from karplint.model.account import ANY, Account, ResourceType, Topic
from karplint.sources.programs import RenderError
from karplint.sources.terraform import commands, opening, unparsed
from karplint.sources.terraform.aws import modules, provisioners, resources
from karplint.sources.terraform.aws.arguments import Arguments, text_of
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.remote_state import RemoteStates
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.backends import REMOTE_STATE, StoredRoot
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance, Module
from karplint.sources.terraform.operators import item_of
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.terragrunt import Unit
from karplint.sources.terraform.values import Invalid, Unknown, without_fallbacks
from karplint.sources.terraform.variables import Variables
from karplint.sources.workspace import Workspace

_TOPICS = {
    Topic.OWN_ACCESS_FOR_THE_CNI: re.compile(r"attach_(aws_)?vpc_cni|\baws-node(?![\w-])|cilium|calico"),
    Topic.LOAD_BALANCERS: re.compile(r"load.?balancer.controller"),
    Topic.POD_IDENTITY_AGENT: re.compile(r"pod-identity-agent"),
}


def bundles_of(
    root: Root, building: Collection[str], stored: Sequence[StoredRoot], workspace: Workspace
) -> list[Bundle]:
    """One that has the account. None for a Terragrunt unit whose local module is not among the `building` folders."""
    first_file, files = workspace.source(root.file), Files(os.path.dirname(root.file), workspace)
    bundle = Bundle(SourceKind.FILE, first_file.name, root.file, destination=root.cluster, variant=root.environment)
    try:
        unit = opening.unit_of(root, files)
        if unit and unit.folder is None:
            bundle.account = _of_a_remote_unit(unit, Position(first_file))
        elif unit is None or unit.folder in building:
            given, switches = opening.variables_of(root, unit, files)
            bundle.note_guess(switches and f"Its Terraform was read as if {switches}.")
            bundle.account = _of_a_module(files, given, RemoteStates(stored, workspace))
        else:
            return []
    except (RenderError, RecursionError) as error:
        bundle.account = Account(unseen=set(ResourceType))
        failure = unparsed.failure(error, first_file, files)
        bundle.doubts.append(failure._replace(cause=Cause.TERRAFORM_FAILED, hidden=Hidden.NO_POOLS))
    bundle.doubts += unparsed.gaps_of(files, may_give_pools=False)
    bundle.account.unseen.update(ResourceType if files.faults and unparsed.concerns_a_cluster(files) else ())
    texts = [workspace.source(path).text.lower() for path in files.read]
    bundle.account.mentions_karpenter = any("karpenter" in text for text in texts)
    bundle.account.topics += [topic for topic, words in _TOPICS.items() if any(map(words.search, texts))]
    bundle.consumed = files.read - {root.file}
    return [bundle]


def _of_a_remote_unit(unit: Unit, at: Position) -> Account:
    """A unit's inputs are the arguments of a remote module. An unknown module counts only if it is about a cluster."""
    built, source = Builder(), text_of(unit.source)
    model = modules.model_of(Arguments(unit.inputs, "the unit", at), source)
    if type(model) is not RemoteModule or re.search(r"karpenter|eks", f"{source} {unit.inputs}", re.I):
        model.add_to(built)
    return built.finished()


def _of_a_module(files: Files, given: Variables, states: RemoteStates) -> Account:
    attributes_of = partial(states.attributes_of, files.folder)
    run = Run(given=given, attributes_of=attributes_of)
    module, built = Module(files.folder, files, run), Builder()
    providers = module.instances(lambda block: block.kind == "provider" and block.labels == ["aws"])
    built.default_tags = [tags.value("tags") for one in providers for tags in Arguments.of(one).blocks("default_tags")]
    for instance in module.instances(_is_wanted):
        guesses = len(run.guessed)
        _add(instance, built)
        # Of a text with an unknown condition, only one branch was read.
        if len(run.guessed) > guesses:
            built.account.unseen.update([ResourceType.POLICIES, ResourceType.ACCESS, ResourceType.IDENTITIES])
    # A manifest may ask for another root's output later, when what is read no longer counts for the cache.
    for state in module.instances(lambda block: block.kind == "data" and block.labels[:1] == [REMOTE_STATE]):
        attributes_of(state, "")
    if not (run.given.is_stated or run.given.files):
        values = (module.look_up("var", list(path))[0] for path in list(run.defaults))
        built.account.defaults = [str(value) for value in values if isinstance(value, str) and value]
    built.account.resolve = cache(partial(_resolve, module))
    return built.finished()


def _type_of(block: Block) -> str:
    return f"data.{block.labels[0]}" if block.kind == "data" else block.labels[0]


def _is_wanted(block: Block) -> bool:
    if block.kind in ("resource", "data") and len(block.labels) == 2:
        return _type_of(block) in resources.READERS or bool(commands.provisioners_of(block))
    return block.kind == "module" and len(block.labels) == 1


def _add(instance: Instance, built: Builder) -> None:
    given, block = Arguments.of(instance), instance.block
    if block.kind == "module":
        modules.model_of(given, given.text("source")).add_to(built)
    elif reader := resources.READERS.get(_type_of(block)):
        reader(given, built)
    for provisioner in commands.provisioners_of(block):
        built.account.unseen |= provisioners.may_create(text_of(instance._replace(block=provisioner).value("command")))


def _resolve(root: Module, placeholder: str) -> str:
    """A placeholder does not say in which module it was written, so all that have such a block must agree."""
    name, *keys = without_fallbacks(placeholder).split(".")
    found = set()
    try:
        for module in root.with_descendants():
            if module.declares(name, keys):
                value, used = module.look_up(name, keys)
                # Where the block has no instance of this key, the placeholder was not written.
                with suppress(Invalid):
                    value = reduce(item_of, keys[used:], value)
                    found.add(ANY if isinstance(value, Unknown) else text_of(value))
    except (Invalid, RenderError, RecursionError):
        found.add(ANY)
    return found.pop() if len(found) == 1 and ANY not in found else f"<<{placeholder}>>"
