"""Pools that are too narrow for Karpenter to replace a spot node with a cheaper one."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.karpenter import feature_gates
from karplint.karpenter.disruption import LEAST_SPOT_TYPES
from karplint.kube import dig


def too_few_types(change: Change) -> Iterator[Problem]:
    install = change.after.install
    gates = install.env.get(feature_gates.VARIABLE, "") if install else ""
    if not feature_gates.is_on(gates, "SpotToSpotConsolidation", default=False):
        return
    from karplint.capacity.prices import SPOT
    from karplint.capacity.values import combined
    from karplint.clusters.pods.launchers import launchers_of

    for resource, pool in launchers_of(change.after).items():
        disruption, count = dig(pool.obj, "spec", "disruption"), pool.launchable.bit_count()
        is_off = dig(disruption, "consolidationPolicy") == "WhenEmpty" or dig(disruption, "consolidateAfter") == "Never"
        is_known = resource.provider.is_aws and pool.is_settled and not pool.may_launch_unknown_types
        # A pool of one type has nothing cheaper in any case.
        if (
            is_known
            and SPOT in pool.capacity_types
            and not is_off
            and not pool.is_static
            and 1 < count <= LEAST_SPOT_TYPES
        ):
            narrowing = (path for path, term in pool.terms.items() if pool.type_label(term.label))
            tightest = min(
                narrowing, key=lambda path: pool.matching(combined([pool.terms[path]])).bit_count(), default=None
            )
            yield Problem(
                resource.manifest,
                tightest or (*resource.claim_path, "requirements"),
                f"{resource} has {count} instance types, so no single spot node of it makes way for a cheaper one",
                notes=(
                    f"spotToSpotConsolidation is on, but needs {LEAST_SPOT_TYPES} types that cost less than the node.",
                ),
            )
