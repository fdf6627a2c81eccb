"""Classes that give their nodes two security groups with the cluster's tag."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.aws import tags
from karplint.checks.aws.evidence import cite, classes_of, shown
from karplint.checks.problem import Problem
from karplint.clusters import Cluster, Infrastructure
from karplint.kube import string
from karplint.model.account import ANY, Tagged, Topic


def ambiguous(change: Change, built: Infrastructure) -> Iterator[Problem]:
    own_tag = f"kubernetes.io/cluster/{built.name}"
    owned = [one for one in built.own.security_groups if own_tag in one.tags and not one.is_added]
    if len(owned) < 2 or not _has_load_balancers(change.after, built):
        return
    for manifest, spec in classes_of(change):
        terms = tags.terms_of(manifest, spec, "securityGroupSelectorTerms", built)
        selected = [one for one in owned if any(_has_all(one, term.tags) for term in terms)]
        if len(selected) > 1:
            key = next(key for term in terms if _has_all(selected[0], term.tags) for key in term.tags)
            names = " and ".join(shown(one.name) for one in selected[:2])
            help = f"put {shown(key)} on one group only, as with node_security_group_tags in place of tags"
            yield Problem(
                manifest,
                ("spec", "securityGroupSelectorTerms"),
                f"{manifest} selects two security groups with the tag {shown(own_tag)}: {names}",
                notes=("A load balancer's controller needs exactly one, and fails to open the way to these nodes.",),
                help="select by a tag that only the nodes' group has" if key == own_tag else help,
                cites=(cite(built, selected[0].tags[key].at, "both get this tag"),),
                at_key=True,
            )


def _has_all(group: Tagged, wanted: dict[str, str]) -> bool:
    """Equal placeholders stand for equal texts."""
    return bool(wanted) and all(
        key in group.tags and group.tags[key].name == value != ANY for key, value in wanted.items()
    )


def _has_load_balancers(cluster: Cluster, built: Infrastructure) -> bool:
    has_a_service = any(string(one.obj, "spec", "type") == "LoadBalancer" for one in cluster.of_kind("Service"))
    charts = (chart.name for chart in cluster.unfetched_charts)
    return has_a_service or "aws-load-balancer-controller" in charts or Topic.LOAD_BALANCERS in built.own.topics
