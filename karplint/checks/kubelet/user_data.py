"""Kubelet settings in userData. Most classes have none, so the readers of its formats are loaded late."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.nodeclass.images import with_user_data
from karplint.checks.problem import Problem


def overridden(change: Change) -> Iterator[Problem]:
    for node_class in with_user_data(change):
        from karplint.checks.kubelet.overridden import of_class

        yield from of_class(node_class, change)
