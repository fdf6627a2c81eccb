"""Draws each node as a square. Its area is its price, and its pods fill it from below."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from karplint.planning.bill.result import NodeReport

# All in pixels.
_LARGEST_SIDE, _SMALLEST_SIDE, _THINNEST_PART = 168, 12, 5
_LEAST_AREA, _AREA_FOR_A_NODE = 200_000, 300


class Box(NamedTuple):
    at: int
    """Among all nodes of the cluster."""
    node: NodeReport
    side: int
    top: int
    """Of what the pods fill."""
    cuts: str
    """The lines between workloads and between their pods, as the data of an SVG path."""


def boxes_of(nodes: Sequence[NodeReport]) -> Iterator[Box]:
    prices = [node.price_per_month or 0 for node in nodes]
    area = max(_LEAST_AREA, _AREA_FOR_A_NODE * len(nodes))
    scale = min(_LARGEST_SIDE**2 / max(prices), area / sum(prices)) if any(prices) else 0
    for at, (node, price) in enumerate(zip(nodes, prices, strict=True)):
        side = max(round(sqrt(price * scale)), _SMALLEST_SIDE)
        yield Box(at, node, side, round(side * (1 - fill_of(node))), "".join(_cuts(node, side)))


def fill_of(node: NodeReport) -> float:
    """By the resource that is requested most."""
    return min(max(node.cpu_use or 0, node.memory_use or 0, *(one.share for one in node.tenants)), 1)


def parts_of(node: NodeReport) -> list[float]:
    """Each tenant's part of the node. Their shares may be of different resources, and so add up to more."""
    total = sum(one.share for one in node.tenants)
    return [one.share * min(fill_of(node) / total, 1) if total else 0 for one in node.tenants]


def _cuts(node: NodeReport, side: int) -> Iterator[str]:
    bottom = float(side)
    for part, pods in sorted(zip(parts_of(node), (one.pods for one in node.tenants), strict=True), reverse=True):
        if (height := part * side) < _THINNEST_PART:
            return
        bottom -= height
        yield f"M0 {bottom:.0f}h{side}"
        if side / pods >= 2 * _THINNEST_PART:
            yield from (f"M{side * pod / pods:.0f} {bottom:.0f}v{height:.0f}" for pod in range(1, pods))
