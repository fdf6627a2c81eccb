"""Variables in the shell's syntax that reach the cluster as they are written."""

import re
from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.inventory.change import Change
from karplint.kube.objects import KeyPath, dig, walk
from karplint.sources.manifest import Bundle, Manifest, SourceKind

_VARIABLE = re.compile(r"(?<!\$)\$\{(?!ARGOCD_|KUBE_)[A-Za-z_]\w*(?::?[-=][^{}]*)?\}")
# A shell reads these later.
_SCRIPTS = ("userData", "command", "args")


def unfilled_placeholder(change: Change) -> Iterator[Problem]:
    cluster = change.after
    holders: list[tuple[Manifest, KeyPath, object]] = []
    for manifest in (found.manifest for found in (*cluster.pools, *cluster.classes)):
        holders += [(manifest, path, dig(manifest.obj, *path)) for path in (("metadata", "name"), ("spec",))]
    holders += [(one.manifest, ("values",), one.manifest.origin.values) for one in cluster.installs]
    for manifest, start, holder in holders:
        if "${" in str(holder) and (deployer := _deployer_of(manifest.bundle)):
            yield from _in(manifest, start, holder, deployer)


def _in(manifest: Manifest, start: KeyPath, holder: object, deployer: str) -> Iterator[Problem]:
    seen = set()
    for path, value in walk(holder, start):
        variable = _VARIABLE.search(value) if type(value) is str and set(path).isdisjoint(_SCRIPTS) else None
        if variable and variable[0] not in seen:
            source = manifest.locate(path).source
            if variable[0] in source.text and _is_read_as_it_is(source.path, manifest.bundle):
                seen.add(variable[0])
                message = f"{manifest} gets the text {variable[0]}, as {deployer} fills nothing in"
                yield Problem(manifest, path, message, help=_HELP[manifest.bundle.kind])


_HELP = {
    SourceKind.ARGOCD: "write the value out, or give it through a chart's values or an ApplicationSet",
    SourceKind.FLUX: "write the value out, or give the Kustomization a postBuild",
    SourceKind.TERRAFORM: "write the value out, or read the file with templatefile",
}


def _deployer_of(bundle: Bundle) -> str:
    """Empty if something on the way may fill variables in, or if the files here may not be the ones that are read."""
    for step in bundle.lineage():
        deployer = step.declared_by.obj if step.declared_by else {}
        sources = str([dig(deployer, "spec", key) for key in ("source", "sources")])
        is_a_template = re.search(r"'repoURL': '[^']*(\$|\{\{|<)", sources) or "'plugin'" in sources
        is_unseen = any(
            what.startswith(("the repoURL", "the targetRevision", "the rev")) for what in step.unseen_inputs
        )
        if is_a_template or is_unseen or dig(deployer, "spec", "postBuild") is not None or step.guess:
            return ""
    if bundle.kind is SourceKind.TERRAFORM:
        return "Terraform" if bundle.installation.identity else ""
    return {SourceKind.ARGOCD: "Argo CD", SourceKind.FLUX: "Flux"}.get(bundle.kind, "") * (not bundle.is_partly_read)


def _is_read_as_it_is(path: str, bundle: Bundle) -> bool:
    """The file at the top of a tree is applied by unknown means, which may well fill it in."""
    readers = (step for step in bundle.lineage() if step.is_delivered and path in step.consumed)
    return bundle.kind is SourceKind.TERRAFORM or any(readers)
