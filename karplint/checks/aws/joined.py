"""The rules that compare a cluster with what builds it. Without that, their checks need not be loaded."""

from collections.abc import Callable, Iterator
from importlib import import_module

from karplint.change.change import Change
from karplint.checks.problem import Cited, Problem
from karplint.clusters import Cluster


def on_kubernetes(problem: Problem, cluster: Cluster) -> Problem:
    """A problem that rests on the Kubernetes version, with the line that gives that."""
    built = None if cluster.settings.kubernetes else cluster.infrastructure
    if built and built.cluster:
        problem.cites = (Cited(built.cluster.version.at, "the cluster's version", built.inputs),)
        problem.assumption = built.guess
    return problem


def _check(module: str, name: str) -> Callable[[Change], Iterator[Problem]]:
    def check(change: Change) -> Iterator[Problem]:
        if built := change.after.infrastructure:
            for problem in getattr(import_module(f"karplint.checks.aws.{module}"), name)(change, built):
                problem.assumption = " ".join(filter(None, (problem.assumption, built.guess)))
                yield problem

    return check


name_mismatch = _check("names", "mismatches")
identity_mismatch = _check("identity", "identity_mismatch")
node_cannot_join = _check("access", "node_cannot_join")
queue_not_fed = _check("access", "queue_not_fed")
ambiguous_security_groups = _check("security_groups", "ambiguous")
missing_permission = _check("permissions", "missing")
