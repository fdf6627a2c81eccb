"""Evaluates the resources of a root module that deliver objects: to documents, or to the settings of a release."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.files.listing import has_manifest_name
from karplint.sources import subject
from karplint.sources.programs import PastALimit
from karplint.sources.terraform import addons, commands, encoding, helm_release
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance, Module
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.values import Fields, Invalid, Items, agreed, unknown

MANIFEST_FIELDS = {"kubectl_manifest": "yaml_body", "kubernetes_manifest": "manifest", "local_file": "content"}
MAX_RESOURCES = 20_000


class Delivery(NamedTuple):
    instance: Instance
    """A resource, a remote module or a provisioner."""
    value: Any

    @property
    def may_give_pools(self) -> bool:
        """Without rendering, a chart is known only by its name and its values."""
        if not isinstance(self.value, Fields):
            return isinstance(self.value, Items) and _holds_a_pool(self.value)
        chart = str(self.value.get("chart"))
        is_the_controller = chart.rpartition("/")[2] in ("karpenter", "karpenter-crd") and not chart.startswith(".")
        is_named_so = subject.names_pools(f"{self.instance.address} {chart}") and not is_the_controller
        return is_named_so or _holds_a_pool(self.value.get("values"))


def _holds_a_pool(value: Any) -> bool:
    return "NodePool" in (text := repr(value)) and subject.holds_pools(text)


def is_wanted(block: Block) -> bool:
    if block.kind == "module":
        return len(block.labels) == 1 and ("enable_karpenter" in block.attributes or bool(addons.pool_inputs(block)))
    if block.kind != "resource" or len(block.labels) != 2:
        return False
    return block.labels[0] in (*MANIFEST_FIELDS, "helm_release") or bool(commands.provisioners_of(block))


def of(module: Module) -> dict[str, Delivery]:
    """By address. Where a condition had to be guessed, each value is what the two guesses agree on."""
    results = _run(module)
    if not module.scope.run.guessed:
        return results
    others = _run(Module(module.files.folder, module.files, Run(False, module.scope.run.given)))
    return {
        address: one._replace(value=agreed(one.value, others.get(address, one).value, None))
        for address, one in results.items()
    }


def _run(module: Module) -> dict[str, Delivery]:
    results: dict[str, Delivery] = {}
    for instance in module.instances(is_wanted):
        results |= {found.instance.address: found for found in of_instance(instance, module.files)}
        if len(results) > MAX_RESOURCES:
            raise PastALimit(f"it has more than {MAX_RESOURCES:,} resources")
    return results


def of_instance(instance: Instance, files: Files) -> Iterator[Delivery]:
    block = instance.block
    if block.kind == "module" or block.labels[0] in (*MANIFEST_FIELDS, "helm_release"):
        yield Delivery(instance, _value_of(instance, files))
    provisioners = [instance._replace(block=inner) for inner in commands.provisioners_of(block)]
    found = [(one, value) for one in provisioners for value in commands.deliveries(one, files)]
    for number, (provisioner, value) in enumerate(found, 1):
        address = f"{instance.address} (command {number})"
        yield Delivery(provisioner._replace(address=address), _with_decoded_values(value))


def _value_of(instance: Instance, files: Files) -> Any:
    kind = instance.block.labels[0]
    if instance.block.kind == "module":
        given = [instance.value(name) for name in addons.pool_inputs(instance.block)]
        return _with_decoded_values(addons.release_of(instance)) or (unknown("inputs", given) if given else None)
    if kind == "helm_release":
        fields = {name: instance.value(name) for name in helm_release.SINGLE}
        fields |= {name: instance.settings(name) for name in helm_release.REPEATED}
        places = {name: instance.place_of(name) for name in ("version", "repository", "chart")}
        return _with_decoded_values(Fields(fields, places))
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


def _with_decoded_values(release: Any) -> Any:
    if not isinstance(release, Fields) or not isinstance(release.get("values"), Items):
        return release
    return Fields({**release, "values": list(map(encoding.decoded_if_text, release["values"]))}, release.places)
