"""Says why a constraint leaves a pod no domain, and which pool adds or lacks one."""

from typing import NamedTuple

from karplint.capacity.claims import Demand
from karplint.capacity.constraints import Relation
from karplint.capacity.pools import Launcher
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.topology import TopologyGroup
from karplint.capacity.values import ANY_VALUE, combined, some_of
from karplint.capacity.zones import Zones, is_assumed
from karplint.karpenter import labels
from karplint.kube import untolerated

_NOUNS = {labels.ZONE: "zone", labels.HOSTNAME: "node", labels.CAPACITY_TYPE: "capacity type"}


class Why(NamedTuple):
    text: str
    advice: str
    pools: list[Launcher]
    role: str
    """What those pools do: it reads on from the name of one."""
    rests_on_other_pools: bool = False


def describe(scheduler: Scheduler, zones: Zones, demand: Demand, group: TopologyGroup) -> Why:
    key, pod, constraint = group.key, demand.pod, group.constraint
    noun = _NOUNS.get(key, f"value of {key}")
    own = list(dict.fromkeys(fit.pool for fit in scheduler.every_fit(pod)))
    wanted = [combined(attempt.wish.terms).get(key, ANY_VALUE) for attempt in pod.least_attempts()]
    offered = sorted({domain for pool in own for domain in zones.domains(pool, key)})
    reached = [domain for domain in offered if any(values.has(domain) for values in wanted)]
    have = f"{_pools(own)} {'has' if len(own) == 1 else 'have'} only {_listed(reached)}"
    have += " for them" if reached != offered else ""
    if constraint.relation is Relation.AFFINITY:
        text = f"they must share a {noun} with the pods that they select, and {_pools(own)} cannot launch one there"
        return Why(text, "let both run on the same pool, or make the affinity preferred", own, "takes these pods")
    if constraint.relation is Relation.ANTI_AFFINITY:
        text = (
            f"another pod's anti-affinity keeps them out of each {noun}"
            if group.is_inverse
            else f"each needs a {noun} with none of the pods that it selects"
        )
        advice = f"give the pool another {noun}, run fewer replicas, or make the anti-affinity preferred"
        return Why(f"{text}, and {have}", advice, own, f"has too few values of {key}")
    asked = [combined(attempt.required).get(key, ANY_VALUE) for attempt in pod.least_attempts()]
    empty = [domain for domain in group.counts if domain not in reached and any(one.has(domain) for one in asked)]
    if not empty and constraint.min_domains > len(reached):
        advice = f"give the pool another {noun}, or lower minDomains"
        return Why(f"minDomains is {constraint.min_domains}, and {have}", advice, own, f"has too few values of {key}")
    adding = [
        pool for pool in scheduler.pools if group.counts_pool(pool) and set(zones.domains(pool, key)) & set(empty)
    ]
    if not adding:
        text = f"no {noun} keeps their skew within {constraint.max_skew} and suits them otherwise"
        return Why(text, "raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway", own, "takes these pods")
    others = [pool for pool in adding if pool not in own]
    text = (
        f"{_pools(others or adding)} {'adds' if len(others or adding) == 1 else 'add'} {_listed(empty)} to the spread"
    )
    advice = f"require {key} In [{', '.join(reached)}] in the pod's node affinity"
    advice = advice if not any(map(is_assumed, reached)) else f"name the pod's own values of {key} in its node affinity"
    if all(untolerated(pool.taints, pod.tolerations) for pool in adding) and not constraint.honours_taints:
        advice += ", or set nodeTaintsPolicy: Honor (from Karpenter 1.3)"
    return Why(f"{text}, and {have}", advice, others or adding, f"adds {_listed(empty)}", bool(others))


def _pools(pools: list[Launcher]) -> str:
    return f"the pool{'s' * (len(pools) != 1)} {some_of((pool.name for pool in pools), 'and')}"


def _listed(domains: list[str]) -> str:
    named = [domain for domain in domains if not is_assumed(domain)]
    return some_of([*named, *(["zones that nothing names"] if named != domains else [])], "and")
