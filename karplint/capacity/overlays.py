"""The capacity that NodeOverlays add to instance types, and the prices that they give them."""

from collections.abc import Iterable
from typing import NamedTuple

from karplint.capacity.capacity import Offer
from karplint.capacity.catalogue import TypeSet
from karplint.capacity.values import Requirements, Term, combined
from karplint.karpenter.amounts import UNBOUNDED, Amounts, amount_of
from karplint.kube import Object, dig, entries, has_placeholder, mapping, string

Added = dict[str, list[tuple[TypeSet, int]]]
"""For each resource, the types that get it and how much. No type is in two of its sets."""


class NodeOverlay(NamedTuple):
    requirements: Requirements
    capacity: Amounts
    price: str
    """A price, or a change that starts with its sign. Empty if it has neither."""


def strongest_first(objects: Iterable[Object]) -> list[NodeOverlay]:
    return [_overlay(obj) for obj in sorted(objects, key=precedence, reverse=True)]


def precedence(obj: Object) -> tuple[int, str]:
    """Sorts pools and overlays: the heaviest first, and among equals the last by name."""
    weight = dig(obj, "spec", "weight")
    return weight if type(weight) is int else 0, string(obj, "metadata", "name")


def added_capacity(overlays: Iterable[NodeOverlay], pool_labels: Requirements, offer: Offer) -> Added:
    added: Added = {}
    for overlay in overlays:
        types = types_under(overlay, pool_labels, offer) if overlay.capacity else 0
        for resource, amount in overlay.capacity.items():
            earlier = added.setdefault(resource, [])
            earlier.append((types & ~sum(taken for taken, _ in earlier), amount))
    return added


def types_under(overlay: NodeOverlay, node_labels: Requirements, offer: Offer) -> TypeSet:
    types = offer.catalogue.everything
    for key, wanted in overlay.requirements.items():
        if key in node_labels:
            types &= -1 if node_labels[key].agrees_with(wanted) else 0
        elif key not in offer.type_labels and key not in offer.shared_labels and not wanted.allows_no_label:
            types = 0
        types &= offer.matching(key, wanted)
    return types


def _overlay(obj: Object) -> NodeOverlay:
    spec = mapping(obj, "spec")
    terms = (Term.of_expression(one) for _, one in entries(spec, "requirements") if not has_placeholder(one))
    amounts = {name: amount_of(name, value) for name, value in mapping(spec, "capacity").items()}
    capacity = {name: UNBOUNDED if amount is None else amount for name, amount in amounts.items()}
    price = "" if has_placeholder(spec) else string(spec, "price") or string(spec, "priceAdjustment")
    return NodeOverlay(combined(terms), capacity, price)
