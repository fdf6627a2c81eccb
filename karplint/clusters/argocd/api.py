"""`karplint.sync`: Argo CD's verdict on one object, without a repository."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from karplint.karpenter import admission, by_crd, providers
from karplint.kube import KeyPath, Object, api_of, shapes
from karplint.kube.shapes import KindShape
from karplint.model import is_object
from karplint.sources.argocd.diff import MODES, Status, verdict_on
from karplint.system import KarplintError


@dataclass
class Synced:
    status: str | None
    """None if karplint has no schema for the kind."""
    paths: list[list[str | int]] = field(default_factory=list)


def sync(obj: Object, mode: str, crds: Iterable[Object]) -> Synced:
    if mode not in MODES:
        raise KarplintError(f"the mode is one of {', '.join(MODES)}, not {mode!r}")
    if not is_object(obj):
        raise KarplintError("an object needs an apiVersion and a kind")
    group = api_of(obj)[0]
    crd = next((one for one in crds if shapes.kind_defined_by(one) == (group, obj["kind"])), None)
    shape, errors = _by_its_crd(obj, crd) if crd else _by_what_is_known(obj)
    if shape is None:
        return Synced(Status.FAILED.value if errors else None)
    verdict = verdict_on(obj, shape, MODES[mode])
    return Synced(Status.FAILED.value) if errors else Synced(verdict.status.value, list(map(list, verdict.paths)))


def _by_its_crd(obj: Object, crd: Object) -> tuple[KindShape | None, list[KeyPath]]:
    """The shape, and the fields for which the API server refuses the object however it is applied."""
    return shapes.in_crd(crd, api_of(obj)[1]), [error.path for error in by_crd.admit(obj, crd).errors]


def _by_what_is_known(obj: Object) -> tuple[KindShape | None, list[KeyPath]]:
    provider = providers.with_releases_for(obj)
    release = admission.newest_for(obj, provider)
    if not admission.has_schema(obj, release, provider):
        return shapes.shipped(obj["apiVersion"], obj["kind"]), []
    schema = admission.schema_of(obj["kind"], api_of(obj)[1], release, provider)
    return KindShape(schema), [error.path for error in admission.admit(obj, release, provider).errors]
