"""Selector terms that match no subnet or security group that Terraform creates."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from karplint.checks.aws.evidence import cite, shown
from karplint.checks.problem import Problem
from karplint.clusters import Infrastructure
from karplint.kube import KeyPath, Object, as_text, entries, mapping, sequence, string
from karplint.model import Manifest
from karplint.model.account import DISCOVERY, Named, ResourceType, Tagged, is_whole, may_equal
from karplint.system import closest


class _Term(NamedTuple):
    path: KeyPath
    tags: dict[str, str]
    name: str
    may_be: Callable[[str, str], bool]


def mismatches(node_class: Manifest, spec: Object, built: Infrastructure) -> Iterator[Problem]:
    own, possible = built.own, built.possible
    for field, noun, kind, created, candidates in (
        ("subnetSelectorTerms", "subnet", ResourceType.SUBNETS, own.subnets, possible.subnets),
        (
            "securityGroupSelectorTerms",
            "security group",
            ResourceType.SECURITY_GROUPS,
            own.security_groups,
            possible.security_groups,
        ),
    ):
        terms = terms_of(node_class, spec, field, built)
        if not terms or not built.sees_all(kind) or any(_may_match(term, candidates) for term in terms):
            continue
        created = created or [one for one in candidates if _is_tagged_for(one, built.name)]
        if all(_is_managed_here(term, kind, created, built) for term in terms):
            yield _problem(node_class, terms[0], noun, created, built)


def terms_of(node_class: Manifest, spec: Object, field: str, built: Infrastructure) -> list[_Term]:
    """Empty if one of them selects by id, or is not known."""
    terms = []
    for path, term in entries(spec, field):
        written = mapping(term, "tags")
        tags = {
            built.text_of(key, node_class): built.text_of(as_text(value), node_class) for key, value in written.items()
        }
        name = built.text_of(string(term, "name"), node_class)
        terms.append(_Term(("spec", *path), tags, name, built.comparison_for(node_class)))
    is_open = node_class.is_unsettled(("spec", field)) or len(terms) != len(sequence(spec, field))
    return [] if is_open or not all(term.tags or term.name for term in terms) else terms


def _may_match(term: _Term, candidates: list[Tagged]) -> bool:
    added = [one for one in candidates if one.is_added]
    if term.name:
        return any(may_equal(term.name, one.name) for one in candidates)
    missing = [pair for pair in term.tags.items() if not any(_may_have(one, *pair, term) for one in added)]
    return any(all(_may_have(one, *pair, term) for pair in missing) for one in candidates)


def _may_have(candidate: Tagged, key: str, value: str, term: _Term) -> bool:
    if key in candidate.tags:
        return term.may_be(candidate.tags[key].name, value)
    return candidate.is_open or any(
        may_equal(key, own) and may_equal(tag.name, value) for own, tag in candidate.tags.items()
    )


def _is_tagged_for(candidate: Tagged, cluster: str) -> bool:
    return is_whole(cluster) and DISCOVERY in candidate.tags and candidate.tags[DISCOVERY].name == cluster


def _is_managed_here(term: _Term, kind: ResourceType, created: list[Tagged], built: Infrastructure) -> bool:
    """Whether Terraform is seen to be where the cluster gets such a tag."""
    has_own_network = bool(built.cluster and built.cluster.has_own_network)
    has_tagged_subnets = any(_is_tagged_for(one, built.name) for one in built.possible.subnets)
    if kind is ResourceType.SUBNETS:
        # Old versions of EKS put the cluster's own tag on its subnets.
        is_left_by_eks = f"kubernetes.io/cluster/{built.name}" in term.tags
        is_ours = has_own_network or (has_tagged_subnets and DISCOVERY in term.tags)
        return bool(created) and is_ours and not is_left_by_eks
    keys = {key for one in created for key in one.tags} - {"Name"}
    is_alike = any(closest(key, keys, 0.85) for key in term.tags)
    return bool(built.cluster) and (is_alike or (DISCOVERY in term.tags and (has_own_network or has_tagged_subnets)))


def _problem(node_class: Manifest, term: _Term, noun: str, created: list[Tagged], built: Infrastructure) -> Problem:
    lacking = [pair for pair in term.tags.items() if not any(_may_have(one, *pair, term) for one in created)]
    key, value = (lacking or list(term.tags.items()))[0]
    wanted = f"the tag {shown(key)}={shown(value)}" if lacking else "all of these tags"
    problem = Problem(node_class, (*term.path, "tags", key), f"{node_class} finds no {noun}: none has {wanted}")
    problem.notes = ("The class is not ready, and its pools launch no node.",)
    if lacking and (near := _near_miss(key, value, created)):
        other_key, tag = near
        problem.cites = (cite(built, tag.at, f"Terraform gives {shown(other_key)}={shown(tag.name)}"),)
        problem.help = (
            f"did you mean {shown(tag.name)}?" if other_key == key else f"Terraform spells the key {shown(other_key)}"
        )
    else:
        problem.cites = (cite(built, created[-1 if noun != "subnet" else 0].at, f"the {noun}s are created here"),)
        problem.help = f"add the tag to the {noun}s in Terraform, or select one that they have"
    return problem


def _near_miss(key: str, value: str, created: list[Tagged]) -> tuple[str, Named] | None:
    nearest = closest(key, {own for one in created for own in one.tags}, 0.75)
    tags = [one.tags[nearest] for one in created if nearest in one.tags] if nearest else []
    best = max(tags, key=lambda tag: SequenceMatcher(None, tag.name[:200], value[:200]).ratio(), default=None)
    return (nearest, best) if nearest and best else None
