"""Pools that can launch no instance type, or not one that they list."""

from collections.abc import Iterator, Sequence

from karplint.capacity import catalogue, spelling
from karplint.capacity.catalogue import TypeSet, rows_of
from karplint.capacity.pools import LABELS, Launcher, path_of_value, unknown_setup
from karplint.capacity.values import Term, combined, some_of
from karplint.change.change import Change
from karplint.checks.nodepool import size_names
from karplint.checks.nodepool.fewest import fewest
from karplint.checks.nodepool.readiness import unknown_values
from karplint.checks.problem import Problem, Related
from karplint.clusters import Resource
from karplint.clusters.pods.launchers import launchers_of
from karplint.karpenter import amounts, labels, node_setup, releases, requirements
from karplint.karpenter.amounts import CPU, MEMORY, PODS, STORAGE
from karplint.karpenter.contradictions import contradictions
from karplint.kube import KeyPath, dig, mapping
from karplint.report.findings import Severity

_Cause = tuple[str, tuple[KeyPath, ...]]
_MOST_RELATED = 5
_CHOSEN_AT_LAUNCH = (labels.CAPACITY_TYPE, labels.ARCH, labels.ZONE)
_NOUNS = {labels.INSTANCE_TYPE: "instance type", requirements.FAMILY: "instance family", requirements.SIZE: "size"}


def unsatisfiable(change: Change) -> Iterator[Problem]:
    for pool, launcher in launchers_of(change.after).items():
        if not pool.admitted:
            continue
        if problem := _contradiction(pool, launcher):
            yield problem
        elif unknown := list(unknown_values(pool, _title(pool))):
            # Later releases check this themselves, and nodepool/not-ready tells of that.
            yield from () if pool.release in releases.VALIDATES_KNOWN_VALUES else unknown
        elif hopeless := next(size_names.misnamed(pool, launcher, f"{_title(pool)}: it", leaving_no_value=True), None):
            yield hopeless
        elif not launcher.may_launch_unknown_types:
            yield from filter(None, [_against_the_catalogue(pool, launcher, change.after.class_of(pool))])


def dead_value(change: Change) -> Iterator[Problem]:
    for pool, launcher in launchers_of(change.after).items():
        yield from _ruled_out_by_a_label(pool, launcher)
        yield from size_names.misnamed(pool, launcher, str(pool), leaving_no_value=False)
        lists = {
            path: one for path, one in launcher.terms.items() if launcher.type_label(one.label) in spelling.NAME_LABELS
        }
        if not lists or launcher.offer is None or not (launcher.allowed or launcher.may_launch_unknown_types):
            continue
        if _contradiction(pool, launcher):
            continue
        for path, term in lists.items():
            yield from _typos(pool, launcher, path, term)
            if term.operator == "In":
                yield from _excluded_values(pool, launcher, path, term)


def _ruled_out_by_a_label(pool: Resource, launcher: Launcher) -> Iterator[Problem]:
    """For the labels that are not in the name of a type. Those that are have the catalogue to go by."""
    given = {
        term.label: (path, term.values[0]) for path, term in launcher.terms.items() if path[: len(LABELS)] == LABELS
    }
    for path, term in launcher.terms.items():
        if term.label in _CHOSEN_AT_LAUNCH and term.label in given and term.operator == "In":
            at, value = given[term.label]
            why = f"its template has the label {term.key}={value}"
            if value in term.values and (dead := [other for other in term.values if other != value]):
                yield Problem(
                    pool.manifest,
                    path_of_value(path, term.values.index(dead[0])),
                    f"{pool} lists {some_of(dead, 'and')}, which it never launches: {why}",
                    notes=("Karpenter takes each label of the template for a requirement.",),
                    help="remove the label, which Karpenter sets by itself",
                    related=(Related(pool.manifest, at, "this is in the way"),),
                )


def _title(pool: Resource) -> str:
    return f"no node can satisfy {pool}"


def _clash(pool: Resource, fault: str, paths: Sequence[KeyPath]) -> Problem:
    related = tuple(Related(pool.manifest, path, "together with this") for path in paths[:-1][:_MOST_RELATED])
    return Problem(pool.manifest, paths[-1], f"{_title(pool)}: {fault}", related=related)


def _contradiction(pool: Resource, launcher: Launcher) -> Problem | None:
    def first(only: Sequence[KeyPath] | None) -> tuple[str, list[KeyPath]] | None:
        allowed = requirements.of_pool(pool.admitted or {}, only)
        return next(contradictions(allowed, pool.provider, launcher.settings.relaxes_min_values), None)

    if not (found := first(None)):
        return None
    paths = fewest(list(dict.fromkeys(found[1])), lambda only: first(only) is not None)
    return _clash(pool, (first(paths) or found)[0], paths)


def _against_the_catalogue(pool: Resource, launcher: Launcher, node_class: Resource | None) -> Problem | None:
    assert launcher.offer
    types = launcher.allowed & launcher.offer.with_room
    if not launcher.allowed:
        return _no_such_type(pool, launcher, node_class)
    if not types:
        return _no_room(pool, launcher, node_class)
    if not (key := launcher.lacking_values(types)):
        return None
    count = launcher.offer.count_values(key, types)
    fault = f"minValues asks for {launcher.min_values[key]} values of {key}, and its instance types have {count}"
    asking = [path for path in launcher.terms if dig(launcher.obj, *path, "minValues") == launcher.min_values[key]]
    problem = _clash(pool, fault, [path for path in asking if launcher.terms[path].label == key][:1])
    problem.help = "lower minValues, or loosen the other requirements"
    return problem


def _types_meeting(launcher: Launcher, paths: Sequence[KeyPath]) -> TypeSet:
    return launcher.matching(combined(launcher.terms[path] for path in paths))


def _no_such_type(pool: Resource, launcher: Launcher, node_class: Resource | None) -> Problem:
    assert launcher.offer
    paths = fewest(list(launcher.terms), lambda paths: not _types_meeting(launcher, paths))
    terms = [launcher.terms[path] for path in paths]
    known, meets = launcher.offer.catalogue, " together with ".join(map(str, terms))
    any_class = Launcher(
        launcher.obj, unknown_setup(launcher.provider), launcher.provider, launcher.release, launcher.settings
    )
    blamed_class = node_class if _types_meeting(any_class, paths) else None
    among = f" that {blamed_class} can boot" if blamed_class else f" in {known.source}" if known.source else ""
    is_refused = launcher.setup.refused and _is_in_the_catalogue(launcher, terms)
    among = f" that {pool.provider.name} launches" if is_refused else among
    problem = _clash(pool, f"no instance type{among} has {meets or 'any use'}", paths or [pool.claim_path])
    keys = [launcher.type_label(term.label) for term in terms]
    if blamed_class:
        because = f"its AMI family is {launcher.setup.family}"
        if any("reserv" in str(term) for term in terms):
            because = "it selects no capacity reservations"
        problem.related += (Related(blamed_class.manifest, ("spec",), because),)
    elif len(terms) == 1 and terms[0].operator == "In" and keys[0] in spelling.NAME_LABELS:
        meant = spelling.intended(keys[0], terms[0].values[0]) if terms[0].values else None
        problem.help = f"did you mean {meant}?" if meant and meant not in terms[0].values else ""
    elif len(terms) > 1 and keys[-1]:
        values = known.values_among(terms[-1].label, _types_meeting(launcher, paths[:-1]))
        shown = some_of(sorted(values, key=lambda value: (len(value), value)), "or") or "absent"
        problem.notes = (f"With {' and '.join(map(str, terms[:-1]))}, {labels.short(terms[-1].key)} is {shown}.",)
    if any(
        key == requirements.GENERATION and term.operator in ("Gt", "Gte") for key, term in zip(keys, terms, strict=True)
    ):
        problem.assumption = "It is assumed that AWS has added no such type since the catalogue was made."
    elif is_refused:
        problem.assumption = f"That is by its documentation; {pool.provider.name} may have added such a type since."
    return problem


def _is_in_the_catalogue(launcher: Launcher, terms: list[Term]) -> bool:
    """Whether some type meets the terms, although the pool's provider may not offer it."""
    assert launcher.offer
    types = launcher.offer.catalogue.everything
    for key, wanted in combined(terms).items():
        types &= launcher.offer.matching(key, wanted)
    return bool(types)


def _no_room(pool: Resource, launcher: Launcher, node_class: Resource | None) -> Problem:
    assert launcher.offer
    offer, types = launcher.offer, launcher.allowed
    for resource in (PODS, STORAGE, CPU, MEMORY):
        if not (enough := types & offer.allocatable(resource).at_least(int(resource == PODS))):
            break
        types = enough
    row = next(rows_of(offer.allocatable(resource).largest(types)))
    whole, left = offer.capacity(resource).amounts[row], offer.allocatable(resource).amounts[row]
    fault = f"no {resource} is left for pods" if resource != PODS else "its nodes can hold no pods"
    problem = _clash(pool, fault, [(*pool.claim_path, "nodeClassRef", "name")])
    problem.help = "reserve less in the kubelet settings, or allow larger instance types"
    if resource == PODS:
        problem.help = "raise maxPods, lower the install's reservedENIs, or allow larger instance types"
    else:
        has, reserved = amounts.show_apart(resource, whole, whole - left)
        name = offer.catalogue.names[row]
        problem.notes = (f"Karpenter counts {has} on {name}, and keeps {reserved} for the system and for eviction.",)
    if node_class:
        path = node_setup.pod_disk(mapping(node_class.admitted, "spec"), launcher.setup.family)[1]
        if resource == STORAGE and path:
            problem.related = (Related(node_class.manifest, ("spec", *path), "Karpenter counts this disk"),)
            problem.help = "enlarge that disk, or put rootVolume on the disk that holds the pods"
        else:
            problem.related = (Related(node_class.manifest, ("spec", "kubelet"), "the class"),)
    return problem


def _typos(pool: Resource, launcher: Launcher, path: KeyPath, term: Term) -> Iterator[Problem]:
    assert launcher.offer
    # A list of what to avoid may well name types that are long gone.
    is_wrong = spelling.is_typo if term.operator == "In" else spelling.is_malformed
    key = launcher.type_label(term.label)
    known = launcher.offer.catalogue
    wrong = [value for value in term.values if not spelling.is_known(key, value, known) and is_wrong(key, value)]
    if wrong:
        meant = some_of(filter(None, (spelling.intended(key, value) for value in wrong)), "and")
        yield Problem(
            pool.manifest,
            path_of_value(path, term.values.index(wrong[0])),
            f"{pool} lists {some_of(wrong, 'and')}, and there is no such {_NOUNS[key]}",
            help=f"did you mean {meant}?" if meant else "correct the value, or remove it",
        )


def _excluded_values(pool: Resource, launcher: Launcher, path: KeyPath, term: Term) -> Iterator[Problem]:
    """One problem for all the values that have one cause."""
    by_cause: dict[_Cause, list[int]] = {}
    others = [other for other in launcher.terms if other != path]
    for value, index in {value: index for index, value in enumerate(term.values)}.items():
        if cause := _exclusion(launcher, launcher.type_label(term.label), value, others):
            by_cause.setdefault(cause, []).append(index)
    for (why, paths), indexes in by_cause.items():
        values = some_of((term.values[index] for index in indexes), "and")
        is_by_a_floor = bool(paths) and all(_is_a_floor(launcher, launcher.terms.get(other)) for other in paths)
        is_of_sizes = launcher.type_label(term.label) in (requirements.SIZE, labels.INSTANCE_TYPE)
        yield Problem(
            pool.manifest,
            path_of_value(path, indexes[0]),
            f"{pool} lists {values}, which it never launches: {why}",
            related=tuple(Related(pool.manifest, other, "this is in the way") for other in paths[:_MOST_RELATED]),
            severity=Severity.INFO if is_by_a_floor and is_of_sizes else None,
        )


def _is_a_floor(launcher: Launcher, term: Term | None) -> bool:
    """Such a term is there to rule out the small ones of the sizes that are listed."""
    return (
        term is not None
        and term.operator in ("Gt", "Gte")
        and launcher.type_label(term.label) in (catalogue.CPU, catalogue.MEMORY)
    )


def _exclusion(launcher: Launcher, key: str, value: str, others: list[KeyPath]) -> _Cause | None:
    """Why a pool never launches a listed value, and the requirements to blame. None if it may launch it."""
    assert launcher.offer
    known = launcher.offer.catalogue
    types = known.by_value(key).get(value, 0)
    if key == requirements.SIZE and launcher.may_launch_unknown_types:
        return None
    if types & launcher.allowed:
        return _over_a_limit(launcher, types & launcher.allowed)
    if types and not types & launcher.offer.types:
        if launcher.setup.refused:
            return f"{launcher.provider.name} does not offer that", ()
        return f"its class, with the AMI family {launcher.setup.family}, cannot boot that", ()
    if types:
        paths = fewest(others, lambda paths: not types & _types_meeting(launcher, paths))
    elif spelling.is_known(key, value, known):
        return f"that is not in {known.source}", ()
    else:
        implied = {} if spelling.is_typo(key, value) else requirements.implied_by_name(key, value)
        wanted = {other: combined([launcher.terms[other]]).popitem() for other in others}
        paths = [
            other
            for other, (label, values) in wanted.items()
            if (named := launcher.type_label(label)) in implied and not values.has(implied[named])
        ][:1]
    requires = " and ".join(str(launcher.terms[other]) for other in paths)
    return (f"it also requires {requires}", tuple(paths)) if paths else None


def _over_a_limit(launcher: Launcher, types: TypeSet) -> _Cause | None:
    """A pool that can launch nothing is another rule's matter, and a limit of zero is deliberate."""
    too_low = [name for name, limit in launcher.limits.items() if limit and not types & launcher.within_limit(name)]
    if not too_low or not launcher.launchable or launcher.is_static:
        return None
    limit = amounts.show(too_low[0], launcher.limits[too_low[0]])
    return f"one such node has more {too_low[0]} than its whole limit of {limit}", (("spec", "limits", too_low[0]),)
