"""Variables in the shell's syntax that reach the cluster as they are written."""

import re
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Problem
from karplint.kube import KeyPath, dig, is_placeholder, walk
from karplint.model import Bundle, Cause, Manifest, Reach
from karplint.sources.deployers import deployer_of

_VARIABLE = re.compile(r"(?<!\$)\$\{(?!ARGOCD_|KUBE_)[A-Za-z_]\w*(?::?[-=][^{}]*)?\}")
# A shell reads these later.
_SCRIPTS = ("userData", "command", "args")


def unfilled_placeholder(change: Change) -> Iterator[Problem]:
    cluster = change.after
    holders: list[tuple[Manifest, KeyPath, object]] = []
    for manifest in (found.manifest for found in (*cluster.pools, *cluster.every_class)):
        holders += [(manifest, path, dig(manifest.obj, *path)) for path in (NAME, ("spec",))]
    holders += [(one.manifest, ("values",), one.manifest.origin.values) for one in cluster.installs]
    for manifest, start, holder in holders:
        if deployer_of(manifest.bundle).way_to_fill_a_variable and "${" in str(holder):
            yield from _in(manifest, start, holder)


def _in(manifest: Manifest, start: KeyPath, holder: object) -> Iterator[Problem]:
    seen, deployer = set(), deployer_of(manifest.bundle)
    for path, value in walk(holder, start):
        variable = _VARIABLE.search(value) if type(value) is str and set(path).isdisjoint(_SCRIPTS) else None
        if variable and variable[0] not in seen:
            source = manifest.locate(path).source
            if variable[0] in source.text and _is_applied_as_it_is(source.path, manifest.bundle):
                seen.add(variable[0])
                message = f"{manifest} gets the text {variable[0]}, as {deployer.name} fills nothing in"
                yield Problem(
                    manifest, path, message, help=f"write the value out, or {deployer.way_to_fill_a_variable}"
                )


def _is_applied_as_it_is(path: str, bundle: Bundle) -> bool:
    """The file at the top of a tree is applied by unknown means, which may well fill it in."""
    if not bundle.is_delivered:
        # That leaves out a command, and a file that is written for something else to apply.
        return bool(bundle.installation.identity)
    lineage = bundle.lineage()
    reader = next((index for index, step in enumerate(lineage) if step.is_delivered and path in step.consumed), None)
    return (
        reader is not None and not bundle.is_in_doubt(Reach.SETTINGS) and not any(map(_may_fill_in, lineage[reader:]))
    )


def _may_fill_in(bundle: Bundle) -> bool:
    """Whether the deployer may fill variables in, or reads another revision."""
    spec = dig(bundle.declared_by and bundle.declared_by.obj, "spec")
    fields = [(path, value) for key in ("source", "sources") for path, value in walk(dig(spec, key)) if path]
    is_unknown = any(
        path[-1] == "plugin" or (path[-1] == "repoURL" and is_placeholder(value)) for path, value in fields
    )
    is_pinned = bundle.has_a_doubt(Cause.OTHER_REVISION)
    return is_unknown or is_pinned or dig(spec, "postBuild") is not None or bundle.is_in_doubt(Reach.CHOICE)
