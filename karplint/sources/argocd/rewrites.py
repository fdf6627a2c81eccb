"""What Argo CD's own controller drops from an Application, so that its parent sees a difference."""

from collections.abc import Iterator

from karplint.kube import KeyPath, Object, dig, mapping, walk
from karplint.kube.deviations import Deviation, Way
from karplint.kube.shapes import Shape
from karplint.sources.argocd import release

_AUTOMATED: KeyPath = ("spec", "syncPolicy", "automated")
# The controller does not look at these when it tests whether kustomize has any options.
_OVERLOOKED = (
    *("forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst"),
    *("labelWithoutSelector", "labelIncludeTemplates"),
)


def dropped_from(obj: Object, shape: Shape, found: list[Deviation], argo_cd: release.Version) -> Iterator[Deviation]:
    """An empty block goes at each refresh, and any other zero value when the Application starts a sync."""
    blocks = list(_empty_blocks(obj))
    paths = [*blocks, *(one.path for one in found if one.way is Way.OMITTED and one.path[0] == "spec")]
    if argo_cd < release.KEEPS_FALSE_UNDER_AUTOMATED:
        automated = mapping(obj, *_AUTOMATED)
        paths += [(*_AUTOMATED, key) for key in ("prune", "selfHeal", "allowEmpty") if automated.get(key) is False]
    for path in paths:
        if not any(path[: len(block)] == block != path for block in blocks):
            yield Deviation(Way.OMITTED, path, dig(obj, *path), None, shape)


def goes_at_each_refresh(obj: Object, path: KeyPath) -> bool:
    return path in _empty_blocks(obj) or path == ("spec", "project")


def _empty_blocks(obj: Object) -> Iterator[KeyPath]:
    policy = dig(obj, "spec", "syncPolicy")
    if type(policy) is dict and all(value in (None, []) for value in policy.values()):
        yield "spec", "syncPolicy"
    for tool in () if dig(obj, "spec", "sources") else ("directory", "helm", "kustomize"):
        options = dig(obj, "spec", "source", tool)
        if type(options) is dict and _has_only_zeros(options):
            yield "spec", "source", tool


def _has_only_zeros(options: Object) -> bool:
    if options.get("valuesObject") is not None:
        return False
    counted = {key: value for key, value in options.items() if key not in _OVERLOOKED}
    return not any(value for _, value in walk(counted) if type(value) is not dict)
