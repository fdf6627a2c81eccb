"""The capacity that NodeOverlays add to instance types."""

from collections.abc import Iterable
from typing import NamedTuple

from karplint.karpenter.scheduling.amounts import UNBOUNDED, Amounts, amount_of
from karplint.karpenter.scheduling.capacity import Offer
from karplint.karpenter.scheduling.catalogue import LABELS, TypeSet
from karplint.karpenter.scheduling.values import Requirements, Term, combined
from karplint.kube.objects import Object, dig, entries, has_placeholder, mapping, string

Added = dict[str, list[tuple[TypeSet, int]]]
"""For each resource, the types that get it and how much. No type is in two of its sets."""


class Overlay(NamedTuple):
    requirements: Requirements
    capacity: Amounts


def strongest_first(objects: Iterable[Object]) -> list[Overlay]:
    """Those that add capacity. An overlay that only changes prices does not change what fits."""
    adding = [obj for obj in objects if mapping(obj, "spec", "capacity")]
    return [_overlay(obj) for obj in sorted(adding, key=precedence, reverse=True)]


def precedence(obj: Object) -> tuple[int, str]:
    """Of pools and of overlays, the heaviest comes first; and among equals, the last by name."""
    weight = dig(obj, "spec", "weight")
    return weight if type(weight) is int else 0, string(obj, "metadata", "name")


def added_capacity(overlays: Iterable[Overlay], pool_labels: Requirements, offer: Offer) -> Added:
    added: Added = {}
    for overlay in overlays:
        types = offer.catalogue.everything
        for key, wanted in overlay.requirements.items():
            if key in pool_labels:
                types &= -1 if pool_labels[key].agrees_with(wanted) else 0
            elif key not in LABELS and key not in offer.shared_labels and not wanted.allows_no_label:
                types = 0
            types &= offer.matching(key, wanted)
        for resource, amount in overlay.capacity.items():
            earlier = added.setdefault(resource, [])
            earlier.append((types & ~sum(taken for taken, _ in earlier), amount))
    return added


def _overlay(obj: Object) -> Overlay:
    written = (requirement for _, requirement in entries(obj, "spec", "requirements"))
    terms = (Term.of_expression(requirement) for requirement in written if not has_placeholder(requirement))
    amounts = {name: amount_of(name, value) for name, value in mapping(obj, "spec", "capacity").items()}
    return Overlay(combined(terms), {name: UNBOUNDED if amount is None else amount for name, amount in amounts.items()})
