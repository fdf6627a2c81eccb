"""Requirements that no node can meet, whatever instance types there are."""

from collections.abc import Iterator

from karplint.karpenter import labels
from karplint.karpenter.providers import Provider
from karplint.karpenter.requirements import Allowed
from karplint.kube import KeyPath

Contradiction = tuple[str, list[KeyPath]]


def contradictions(allowed: dict[str, Allowed], provider: Provider, is_best_effort: bool) -> Iterator[Contradiction]:
    """What is wrong, and the requirements that lead to it."""
    left = {key: entry.listed() for key, entry in allowed.items()}
    for key, values in left.items():
        if values == set() and allowed[key].needs_label:
            yield f"its requirements on {key} leave no value", allowed[key].paths
    for source in (labels.INSTANCE_TYPE, *provider.naming_labels):
        if source in allowed:
            yield from _narrow_by_name(source, allowed, left, provider)
    if is_best_effort:
        return
    for key, entry in allowed.items():
        if (values := left[key]) is not None and len(values) < entry.min_values:
            yield (
                f"minValues asks for {entry.min_values} values of {key}, and only {len(values)} can remain",
                entry.paths,
            )


def _narrow_by_name(
    source: str, allowed: dict[str, Allowed], left: dict[str, set[str] | None], provider: Provider
) -> Iterator[Contradiction]:
    """Holds the listed types or families against the labels that their names imply, and updates what is `left`."""
    candidates = [provider.labels_in_name(source, value) for value in left.get(source) or ()]
    if not candidates:
        return
    paths = list(allowed[source].paths)
    named = list(dict.fromkeys(key for implied in candidates for key in implied))
    for key in named:
        if key == source or key not in allowed:
            continue
        fitting = [implied for implied in candidates if key not in implied or allowed[key].admits(implied[key])]
        if len(fitting) < len(candidates):
            paths += allowed[key].paths
        if not (candidates := fitting):
            yield f"no {source} that it lists fits its {key}", paths
            return
    for key in named:
        if all(key in implied for implied in candidates):
            left[key] = {implied[key] for implied in candidates}
