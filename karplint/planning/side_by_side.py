"""An object as it was written, beside what the cluster reads back."""

from collections.abc import Callable, Iterator
from typing import Any

from karplint.clusters import Cluster, Resource
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.clusters.argocd.instances import Instance
from karplint.clusters.argocd.kinds import Kinds
from karplint.karpenter import releases, roundtrip
from karplint.kube import KeyPath, show, spell, walk
from karplint.kube.deviations import Way, deviations_of
from karplint.kube.updates import Method
from karplint.model import Manifest
from karplint.sources.argocd.diff import Diff, Status
from karplint.system import ConversionError

_WIDEST = 40
_METHODS = {Method.CLIENT_SIDE: "client-side apply", Method.SERVER_SIDE: "server-side apply", Method.REPLACE: "Replace"}
_WITHOUT_A_VALUE = {Way.ASSIGNED: "(the cluster's choice)", Way.REPEATED: "(a repeated key)"}


def compare(resource: Resource) -> tuple[list[str], bool]:
    """The lines to show, and whether the object is accepted and stays as written."""
    heading = f"{resource} ({resource.manifest.locate()}), written as {resource.manifest.version}"
    if not resource.provider.converts or resource.manifest.version.startswith("v1alpha"):
        return [f"{heading}: its conversion is not modelled"], True
    heading += f", stored as {releases.stored_version(resource.release)} by {resource.karpenter}"
    try:
        result = roundtrip.reapply(resource.manifest.obj, resource.release, trust_placeholders=True)
    except ConversionError as error:
        return [heading, f"  refused: {error}"], False
    written, read_back = _leaves(resource.manifest.obj), _leaves(result.read_back)
    looping = [difference.path for difference in result.differences]
    rows = [(" ", "field", "you wrote", "read back")]
    for path in {**written, **read_back}:
        loops = any(path[: len(looped)] == looped for looped in looping)
        mark = "!" if loops else "+" if path not in written else "-" if path not in read_back else " "
        rows.append((mark, spell(path), written.get(path, ""), read_back.get(path, "(gone)")))
    verdict = "stable: a second apply changes nothing" if result.idempotent else "changes on every apply (!)"
    return [heading, *_table(rows), f"  {verdict}"], result.idempotent


def compare_all(cluster: Cluster, is_wanted: Callable[[Manifest], bool]) -> Iterator[tuple[list[str], bool]]:
    """What no Application is shown to deliver is taken to be synced with the default options."""
    delivered = {one.bundle: one for one in deliveries_to(cluster)}
    resources = {resource.manifest: resource for resource in cluster.resources}
    for bundle in cluster.bundles:
        delivery = delivered.get(bundle) or Delivery(bundle, None, Instance(), cluster)
        for manifest in (one for one in bundle.manifests if is_wanted(one) and not one.origin.is_modelled):
            if manifest not in resources:
                yield _as_synced(manifest, delivery)
                continue
            lines, is_stable = compare(resources[manifest])
            if delivery.application and manifest in delivery.verdicts:
                of_the_sync, is_synced = _as_synced(manifest, delivery)
                lines, is_stable = (
                    [*lines, *(of_the_sync[-1:] if is_synced else of_the_sync[1:])],
                    is_stable and is_synced,
                )
            yield lines, is_stable


def _as_synced(manifest: Manifest, delivery: Delivery) -> tuple[list[str], bool]:
    """Only the fields that are not read back as written, as any other may hold a credential."""
    heading, shape = f"{manifest} ({manifest.locate()})", delivery.cluster.derived(Kinds).shape_of(manifest)
    if not (verdict := delivery.verdicts.get(manifest)):
        why = "it is not applied as karplint has read it" if shape else "karplint has no schema for its kind"
        return [heading, f"  no verdict: {why}"], True
    causes = {fault.cause.path: fault for fault in verdict.faults}
    found = {one.path: one for one in deviations_of(manifest.obj, shape)} if shape else {}
    rows = [(" ", "field", "you wrote", "read back")]
    for path, one in (found | {path: fault.cause for path, fault in causes.items()}).items():
        mark = "!" if path in causes else "+" if one.way is Way.DEFAULTED else " "
        is_public = not one.written or one.way is Way.RESPELLED
        written = "" if one.way is Way.DEFAULTED else show(one.written, _WIDEST) if is_public else "(a value)"
        is_refused = path in causes and not causes[path].paths
        stored = _WITHOUT_A_VALUE.get(one.way, "(gone)") if one.stored is None else show(one.stored, _WIDEST)
        rows.append((mark, spell(path), written, "(refused)" if is_refused else stored))
    mode = delivery.mode_of(manifest)
    how = _METHODS[mode.method] + " and server-side diff" * (mode.diff is Diff.SERVER_SIDE)
    why = ", as it is too large" * verdict.is_too_large
    table = _table(rows) if len(rows) > 1 else []
    return [heading, *table, f"  {verdict.status} with {how}{why}"], verdict.status is Status.SYNCED


def _table(rows: list[tuple[str, str, str, str]]) -> list[str]:
    field_width, value_width = (max(len(row[column]) for row in rows) for column in (1, 2))
    return [f"{mark} {field:{field_width}}  {before:{value_width}}  {after}" for mark, field, before, after in rows]


def _leaves(obj: Any) -> dict[KeyPath, str]:
    values = walk(obj.get("spec"), ("spec",))
    return {
        path: f"({len(value)} characters)" if path[-1] == "userData" else show(value, _WIDEST)
        for path, value in values
        if type(value) not in (dict, list) or not value
    }
