"""The bundles of one root module: one for the module, and one for each resource that delivers objects."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any

from karplint.model import Bundle, Cause, Doubt, Hidden, Installation, Position, SourceKind, SourceText, TerraformRoot
from karplint.sources import subject
from karplint.sources.programs import RenderError
from karplint.sources.terraform import addresses, helm_release, opening, references, switched_off, unparsed
from karplint.sources.terraform.deliveries import MANIFEST_FIELDS
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance
from karplint.sources.terraform.objects import add_objects, installation_of
from karplint.sources.terraform.opening import Evaluation
from karplint.sources.terraform.values import Fields, Items, Unknown, is_known
from karplint.sources.unread import definitions
from karplint.sources.workspace import Workspace

_CHECK_THE_PLAN = "check the output of `terraform show -json`"
_BY_A_COMMAND = Installation(why_never_deleted="is only run, and Terraform does not undo it")


def bundles_of(root: Root, delivering: Collection[str], workspace: Workspace) -> list[Bundle]:
    """Empty for a Terragrunt unit whose module is not among the `delivering` folders."""
    first_file = workspace.source(root.file)
    top = Bundle(SourceKind.FILE, first_file.name, root.file, destination=root.cluster, variant=root.environment)
    files = Files(os.path.dirname(root.file), workspace)
    if root.is_inferred:
        # If a file moves, nothing shows whether Terraform is still given it.
        names = (os.path.relpath(path, files.folder) for path in root.variable_files)
        top.note_unseen("the name of its file of variables", " ".join(names))
    bundles, unit = [top], None
    try:
        unit = opening.unit_of(root, files)
        if unit is None or unit.folder in delivering:
            bundles += _resources(opening.evaluate(root, unit, files), top)
            top.root = top.root._replace(module_file=files.first_file() if unit else "")
        elif not files.faults:
            return []
    except (RenderError, RecursionError) as error:
        top.doubts.append(unparsed.failure(error, first_file, files))
    top.consumed |= files.read - {top.home}
    if files.faults:
        has_pools = any(found.kind in definitions.KINDS for bundle in bundles for found in bundle.manifests)
        # A broken unit that does not show its source may run any module.
        may_run = delivering if unit and not (isinstance(unit.source, str) and is_known(unit.source)) else ()
        top.doubts += unparsed.gaps_of(files, has_pools or unparsed.may_lead_to_pools(files, may_run))
    return bundles


def _resources(evaluation: Evaluation, top: Bundle) -> list[Bundle]:
    module, files = evaluation.module, evaluation.module.files
    if evaluation.switches:
        top.note_guess(f"Its defaults leave its pools off, so this module was checked as if {evaluation.switches}.")
    values: dict[Bundle, Any] = {}
    for address, (instance, value) in evaluation.deliveries.items():
        bundle = Bundle(SourceKind.TERRAFORM, address, top.home, top, destination=top.destination)
        bundle.doubts += [Doubt.guess(Cause.SWITCHED_ON)] if address in evaluation.switched_on else []
        if address in evaluation.switched_on and evaluation.further_switches:
            bundle.note_guess(f"Its defaults leave it off, so it was checked as if {evaluation.further_switches}.")
        _fill(instance, value, files, bundle, module.has_blanks_for_callers)
        if bundle.manifests or bundle.gaps or bundle.consumed:
            values[bundle] = value
    _note_order([bundle for bundle in values if bundle.manifests and isinstance(values[bundle], Fields)], evaluation)
    moved = dict(module.moves())
    references.note(values, module)
    off = switched_off.digests(module)
    top.understood.update(one.block.position.source.path for one in module.scope.run.off if _is_off_for_good(one))
    top.root = TerraformRoot(moved, module.scope.run.variables, off)
    forgotten = (
        Bundle(SourceKind.TERRAFORM, address, top.home, top, destination=top.destination, is_left_alone=True)
        for address in _forgotten(files)
    )
    return [*values, *forgotten]


def _is_off_for_good(instance: Instance) -> bool:
    """Whether a block with a pool or a class has no instance, by a literal or by variables that the user stated."""
    is_settled = instance.scope.run.given.is_stated or instance.block.written("count") == "0"
    return is_settled and subject.holds_pools(instance.block.text)


def _note_order(releases: list[Bundle], evaluation: Evaluation) -> None:
    """A release follows those that it depends on, and the earlier commands of its own script."""
    with_crds = [one for one in releases if any(found.origin.is_in_crds_folder for found in one.manifests)]
    for bundle in releases if with_crds else ():
        instance = evaluation.deliveries[bundle.label].instance
        named = re.findall(r"[\w-]+\.[\w-]+", instance.block.written("depends_on"))
        module = re.match(r"(module\.[\w-]+(\[[^]]*\])?\.(?=.*\.))*", bundle.label)
        starts = [f"{module[0] if module else ''}{name}" for name in named]
        script, _, number = bundle.label.partition(" (command ")
        for other in (one.label for one in with_crds):
            is_earlier = number and other.startswith(f"{script} (command ") and other < bundle.label
            bundle.follows.update([other] if is_earlier or any(addresses.covers(one, other) for one in starts) else ())


def _forgotten(files: Files) -> Iterator[str]:
    """The addresses that a `removed` block takes out of the state without destroying them."""
    for file in files.configuration_in(files.folder):
        for block in (block for block in file.blocks if block.kind == "removed"):
            is_kept = any(inner.written("destroy") == "false" for inner in block.blocks)
            if is_kept and (address := block.written("from")):
                yield address


def _fill(instance: Instance, value: Any, files: Files, bundle: Bundle, has_blanks: bool) -> None:
    kind, position = instance.block.labels[0], instance.block.position
    is_a_command = instance.block.kind == "provisioner"
    if instance.doubt:
        bundle.note_unseen(f"the count or for_each of {instance.address}", instance.doubt)
    if isinstance(value, Unknown) and instance.block.kind == "module":
        bundle.note_unseen(f"the inputs of {instance.address}", value.name)
        why = "it is given pools or classes, and is not in this repository"
        bundle.skip(position, instance.address, why, _CHECK_THE_PLAN, Hidden.POOLS)
    elif isinstance(value, Fields):
        # A command without any values is often completed by what its script sets elsewhere.
        is_bare = is_a_command and not value["values"] + value["set"]
        lacks_values = is_bare or (has_blanks and helm_release.has_blanks(value))
        helm_release.fill(value, position, files.folder, files.read, bundle, files.workspace, lacks_values)
    elif isinstance(value, Items):
        position = instance.position_of(MANIFEST_FIELDS.get(kind, "command"))
        for document in value:
            if not add_objects(document, position, files.read, bundle, is_typed=kind == "kubernetes_manifest"):
                _note_unread(document, position, bundle, files)
        if kind != "local_file":
            bundle.installation = installation_of(bundle, instance.value("force_new"), instance.value("apply_only"))
    if is_a_command:
        bundle.installation, bundle.is_a_helm_release = _BY_A_COMMAND, False
    for manifest in bundle.manifests:
        manifest.origin.has_an_unknown_count = bool(instance.doubt)
        if has_blanks and isinstance(value, Items):
            manifest.origin.doubts = (Doubt.guess(Cause.INSTALLERS_VALUES),)


def _note_unread(document: Any, position: Position, bundle: Bundle, files: Files) -> None:
    written = position.source.text[position.start : position.end]
    concerns_us = subject.holds_pools(f"{document} {written}") or subject.names_pools(f"{bundle.label} {written}")
    if isinstance(document, Unknown):
        why = "is known only when Terraform runs"
    elif is_known(document):
        why = "is not a Kubernetes object"
        parsed = SourceText("", given=str(document))
        concerns_us |= not parsed.documents and parsed.error is not None and unparsed.may_lead_to_pools(files)
    else:
        why = "is not a Kubernetes object until its unknowns are filled in"
    unparsed.note_manifest(document, position, bundle, why, _CHECK_THE_PLAN, concerns_us)
