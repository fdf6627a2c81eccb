"""Runs the rules on each cluster, unless the cache knows what they found there with the same input."""

import json
import os
from collections.abc import Collection
from dataclasses import asdict
from typing import Any, NamedTuple

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.engine import running
from karplint.engine.baseline import Occurrence
from karplint.engine.rules import Rule, built_in
from karplint.engine.sightings import Sighting, sightings_of
from karplint.engine.suppress import ANNOTATION, Site
from karplint.engine.tally import Tally
from karplint.kube import annotation, walk
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey
from karplint.model import Cause, Doubt, Hidden, Position, Relevance
from karplint.report.escape import without_url_credentials
from karplint.report.findings import Finding, FixKind, Location, Severity
from karplint.system import parallel
from karplint.system.cache import digest_of

_FEWEST_CLUSTERS_TO_SHARE = 30
_BATCH = 5


class Judgement(NamedTuple):
    """What the rules found in one cluster, before any configuration, suppression or baseline."""

    tally: Tally
    sightings: list[Sighting]
    gaps: list[Doubt]
    old: Collection[Problem] = ()
    """With --only-new: the problems that the base has too."""


class Judge:
    def __init__(self, surveyed: Survey, rules: list[Rule], request: Request) -> None:
        self._surveyed, self._rules, self._request = surveyed, rules, request
        self._workspace, self._session = surveyed.workspace, surveyed.workspace.session
        self._own_rules = [rule.file.data for rule in rules if rule.id not in built_in()]
        self._keys = {change: key for change in surveyed.changes if (key := self._key_of(change))}

    def judgements(self) -> tuple[list[Judgement], Survey]:
        """One for each cluster, and the survey of the clusters that had to be loaded."""
        kept = self._session.cache.get_all(self._keys.values())
        known = {change: kept[key] for change, key in self._keys.items() if key in kept and self._serves(kept[key])}
        unknown = self._surveyed.narrowed_to(one for one in self._surveyed.changes if one not in known).load().changes
        # Workers could not share the process that reads Git's index.
        if len(unknown) >= _FEWEST_CLUSTERS_TO_SHARE and self._workspace.snapshot is self._session.work_tree:
            for index, record in enumerate(
                parallel.map_range(lambda at: self._record(unknown[at]), len(unknown), _BATCH)
            ):
                self._session.progress(f"checking {index}/{len(unknown)} clusters")
                if record and self._serves(record):
                    self._session.cache.put(self._keys[unknown[index]], known.setdefault(unknown[index], record))
        judgements = []
        for count, change in enumerate(self._surveyed.changes):
            self._session.progress(f"checking {count}/{len(self._surveyed.changes)} clusters")
            judgements.append(self._recalled(known[change]) if change in known else self._judged(change))
            if change not in known and (record := self._record(change, judgements[-1])):
                self._session.cache.put(self._keys[change], record)
        return judgements, self._surveyed.narrowed_to(change for change in unknown if change not in known)

    def _judged(self, change: Change) -> Judgement:
        problems, broken = running.run(self._rules, change)
        gaps = self._surveyed.gaps_of([change.after])
        gaps += [Doubt(Cause.BROKEN_RULE, rule.file.locate(("condition",)), f"{rule.id} {why}") for rule, why in broken]
        sightings = list(sightings_of(change.after, problems, self._surveyed))
        old = running.found_in_the_base_too(self._rules, change, problems) if self._request.only_new else ()
        return Judgement(Tally.of(change.after, self._surveyed), sightings, gaps, old)

    def _key_of(self, change: Change) -> str:
        """Empty for a cluster whose findings rest on more than the versions of its sources."""
        settings, view, surveyed = change.after.settings, change.after.view, self._surveyed
        if change.previous or surveyed.current.coverage.has_context or surveyed.staged_files is not None:
            return ""
        # The time can reach a finding only through a workload that meets pools, or through a custom rule.
        is_timed = self._own_rules or view.own.has_pools or view.pool_lender
        if not view.version or (is_timed and any(entry.reads_the_clock for entry in view.entries)):
            return ""
        # The repr of these holds addresses, which differ in each process. Variables are part of the sources' versions.
        plain = settings._asdict() | dict.fromkeys(("instance_types", "prices", "crds", "variables", "paths"))
        judges = [rule.id for rule in self._rules], self._own_rules, os.getcwd(), self._workspace.root
        return digest_of(view.version, judges, repr(plain), [source.text for source in settings.data_files])

    def _serves(self, record: list[Any]) -> bool:
        """A record says that a finding has a fix, but does not hold the edit."""
        return not self._request.needs_edits or not any(finding["fix"] for finding, *_ in record[1])

    def _record(self, change: Change, judged: Judgement | None = None) -> list[Any] | None:
        """As JSON. None if that would lose something, or would hold a value that no report prints."""
        if change not in self._keys:
            return None
        cluster, (tally, sightings, gaps, _) = change.after, judged or self._judged(change)
        marked = (*cluster.manifests, *(bundle.declared_by for bundle in cluster.bundles if bundle.declared_by))
        places = [*(gap.position for gap in gaps), *(at for one in sightings for at in one.site.positions)]
        if (
            any(annotation(found.obj, ANNOTATION) is not None for found in marked)
            or any(gap.cause is Cause.BROKEN_RULE for gap in gaps)
            or any(self._workspace.sources.get(at.source.path) is not at.source for at in places)
            or not all(map(_prints_its_value, sightings))
        ):
            return None
        of_gaps = [
            gap._replace(cause=gap.cause.name, position=_kept(gap.position), inputs=sorted(gap.inputs))  # type: ignore[arg-type]
            for gap in gaps
        ]
        of_problems = [[asdict(one.finding), list(map(_kept, one.site.positions)), *one[2:-3]] for one in sightings]
        text = json.dumps([tally, of_problems, of_gaps])
        return json.loads(text) if without_url_credentials(text) == text else None

    def _recalled(self, record: list[Any]) -> Judgement:
        sightings = []
        for fields, places, identity, number, (*occurrence, names), *rest in record[1]:
            related, notes = list(map(Location._make, fields["related"])), list(fields["notes"])
            typed = {"severity": Severity(fields["severity"]), "fix": fields["fix"] and FixKind(fields["fix"])}
            finding = Finding(**fields | typed | {"related": related, "notes": notes, "replacements": []})
            site, where = Site(list(map(self._position, places))), Occurrence._make([*occurrence, tuple(names)])
            sightings.append(Sighting(finding, site, identity, number, where, *rest))
        gaps = [
            gap._replace(
                cause=Cause[str(gap.cause)],
                position=self._position(gap.position),
                hidden=Hidden(gap.hidden),
                relevance=Relevance(gap.relevance),
            )
            for gap in map(Doubt._make, record[2])
        ]
        return Judgement(Tally(*record[0]), sightings, gaps)

    def _position(self, kept: Any) -> Position:
        return Position(self._workspace.source(kept[0]), *kept[1:])


def _kept(position: Position) -> list[Any]:
    return [position.source.path, *position[1:]]


def _prints_its_value(sighting: Sighting) -> bool:
    printed = f"{sighting.finding.message} {sighting.finding.source_line}"
    values = (value for _, value in walk(json.loads(sighting.identity)[-1]) if type(value) is str)
    return all(value in printed for value in values)
