"""The bundles of one root module: one for the module, and one for each resource that delivers objects."""

import os
from collections.abc import Iterator
from typing import Any

from karplint.findings import Severity
from karplint.snapshot.listing import has_manifest_name
from karplint.sources import subject
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.render import output
from karplint.sources.source_text import Position, SourceText
from karplint.sources.terraform import addons, encoding, helm_release, references
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance, Module
from karplint.sources.terraform.objects import add_objects, installation_of
from karplint.sources.terraform.syntax import Attribute, Block, Expression, Unparsable
from karplint.sources.terraform.values import Fields, Invalid, Items, Unknown, agreed, is_known, unknown
from karplint.sources.workspace import Workspace

MANIFEST_FIELDS = {"kubectl_manifest": "yaml_body", "kubernetes_manifest": "manifest", "local_file": "content"}
MAX_RESOURCES = 20_000


def bundles_of(first_file: SourceText, workspace: Workspace) -> list[Bundle]:
    root = Bundle(SourceKind.FILE, first_file.name, first_file.path)
    files = Files(os.path.dirname(first_file.path), workspace)
    values: dict[Bundle, Any] = {}
    bundles = [root]
    try:
        module = Module(files.folder, files, Run(guess=True))
        for instance, value in _evaluated(module):
            bundle = Bundle(SourceKind.TERRAFORM, instance.address, root.home, root)
            _fill(instance, value, files, bundle)
            if bundle.manifests or bundle.gaps or bundle.consumed:
                bundles.append(bundle)
                values[bundle] = value
        for address in _forgotten(files):
            bundles.append(Bundle(SourceKind.TERRAFORM, address, root.home, root, is_left_alone=True))
        root.moved = dict(module.moves())
        references.note(values, module)
        root.variables = module.scope.run.variables
    except (RenderError, RecursionError) as error:
        cause = error if isinstance(error, RenderError) else PastALimit("its expressions are nested too deeply")
        root.gaps.append(output.failure(Position(first_file), "this Terraform module", cause, set(files.read)))
    root.consumed |= files.read - {root.home}
    root.gaps += map(_not_parsed, files.faults.values())
    return bundles


def _forgotten(files: Files) -> Iterator[str]:
    """The addresses that a `removed` block takes out of the state without destroying them."""
    for file in files.configuration_in(files.folder):
        for block in (block for block in file.blocks if block.kind == "removed"):
            address = block.attributes.get("from")
            destroys = [_text_of(inner.attributes.get("destroy")) for inner in block.blocks]
            if isinstance(address, Expression) and "false" in destroys:
                yield address.text


def _text_of(attribute: Attribute | None) -> str:
    return attribute.text if isinstance(attribute, Expression) else ""


def _not_parsed(fault: Unparsable) -> Gap:
    source = fault.position.source
    message, help = f"this file was not read: {fault.why}", "correct it; `terraform validate` says more"
    text = source.searchable_text
    is_a_jinja_template = ".j2." in os.path.basename(source.path) or "{%" in text
    is_opaque = not source.text
    concerns_us = is_opaque or subject.holds_pools(text) or (subject.names_pools(text) and not is_a_jinja_template)
    # The parser refuses a few things that Terraform takes, so this is no error.
    return Gap(Reason.RENDER_FAILED, fault.position, message, help, Severity.WARNING, {source.path}, concerns_us)


def _is_wanted(block: Block) -> bool:
    if block.kind == "module":
        return len(block.labels) == 1 and ("enable_karpenter" in block.attributes or bool(addons.pool_inputs(block)))
    return block.kind == "resource" and len(block.labels) == 2 and block.labels[0] in (*MANIFEST_FIELDS, "helm_release")


def _evaluated(module: Module) -> Iterator[tuple[Instance, Any]]:
    """Where a condition had to be guessed, each value is what the two guesses agree on."""
    files, results = module.files, _run(module)
    others = _run(Module(files.folder, files, Run(guess=False))) if module.scope.run.guessed else results
    for address, (instance, value) in results.items():
        yield instance, value if others is results else agreed(value, others.get(address, (None, value))[1], None)


def _run(module: Module) -> dict[str, tuple[Instance, Any]]:
    results: dict[str, tuple[Instance, Any]] = {}
    for instance in module.instances(_is_wanted):
        results[instance.address] = instance, _value_of(instance, module.files)
        if len(results) > MAX_RESOURCES:
            raise PastALimit(f"it has more than {MAX_RESOURCES:,} resources")
    return results


def _value_of(instance: Instance, files: Files) -> Any:
    """The documents of a manifest, or the settings of a release."""
    kind = instance.block.labels[0]
    if instance.block.kind == "module":
        given = [instance.value(name) for name in addons.pool_inputs(instance.block)]
        return _with_decoded_values(addons.release_of(instance)) or (unknown("inputs", given) if given else None)
    if kind == "helm_release":
        fields = {name: instance.value(name) for name in helm_release.SINGLE}
        fields |= {name: instance.settings(name) for name in helm_release.REPEATED}
        return _with_decoded_values(Fields(fields, {"version": lambda _at_key: instance.position_of("version")}))
    value = instance.value(MANIFEST_FIELDS[kind])
    if kind == "local_file" and not _writes_pools(instance, value, files):
        return None
    try:
        return Items(encoding.documents_in(value) if isinstance(value, str) else [value])
    except Invalid:
        return Items([value])


def _writes_pools(instance: Instance, content: Any, files: Files) -> bool:
    """Whether a local_file makes a manifest of pools for someone to apply, which is not in the repository already."""
    name = instance.value("filename")
    is_a_manifest = isinstance(name, str) and has_manifest_name(name) and subject.holds_pools(str(content))
    return is_a_manifest and not ((path := files.path_of(name)) and files.workspace.exists(path))


def _with_decoded_values(release: Fields | None) -> Fields | None:
    if release is None or not isinstance(release.get("values"), Items):
        return release
    return Fields({**release, "values": list(map(_decoded_or_text, release["values"]))}, release.places)


def _decoded_or_text(text: Any) -> Any:
    try:
        return encoding.decode(text) if isinstance(text, str) else text
    except Invalid:
        return unknown("values", text)


def _fill(instance: Instance, value: Any, files: Files, bundle: Bundle) -> None:
    kind, position = instance.block.labels[0], instance.block.position
    if instance.doubt:
        bundle.unseen_inputs[f"the count or for_each of {instance.address}"] = instance.doubt
    if isinstance(value, Unknown) and instance.block.kind == "module":
        bundle.unseen_inputs[f"the inputs of {instance.address}"] = value.name
        why, help = (
            "it is given pools or classes, and is not in this repository",
            "check the output of `terraform show -json`",
        )
        bundle.skip(position, instance.address, why, help, may_hide_pools=True, has_pools=True)
    elif isinstance(value, Fields):
        helm_release.fill(value, position, files.folder, files.read, bundle, files.workspace)
    elif isinstance(value, Items):
        position = instance.position_of(MANIFEST_FIELDS[kind])
        for document in value:
            if not add_objects(document, position, files.read, bundle, is_typed=kind == "kubernetes_manifest"):
                _note_unread(instance, document, position, bundle)
        if kind != "local_file":
            bundle.installation = installation_of(bundle, instance.value("force_new"), instance.value("apply_only"))
    for manifest in bundle.manifests:
        manifest.origin.may_be_absent = bool(instance.doubt)


def _note_unread(instance: Instance, document: Any, position: Position, bundle: Bundle) -> None:
    written = position.source.text[position.start : position.end]
    concerns_us = subject.holds_pools(f"{document} {written}") or subject.names_pools(f"{instance.address} {written}")
    if isinstance(document, Unknown):
        why = "its manifest is known only when Terraform runs"
    elif is_known(document):
        why = "its manifest is not a Kubernetes object"
    else:
        why = "its manifest is not a Kubernetes object until its unknowns are filled in"
    reason, help = Reason.UNREAD_POOL if concerns_us else Reason.SKIPPED, "check the output of `terraform show -json`"
    bundle.unseen_inputs[f"the manifest of {instance.address}"] = unknown("manifest", document).name
    bundle.gaps.append(
        Gap(reason, position, f"{instance.address} was not checked: {why}", help, may_hide_pools=concerns_us)
    )
