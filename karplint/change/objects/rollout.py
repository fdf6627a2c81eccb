"""Follows a change from each parent to its children, across clusters, and gives every object its fate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from karplint.change.objects import containers, generated, other_deployers, unread
from karplint.change.objects.applications import ApplicationChange, Management
from karplint.change.objects.fate import Fate, ObjectAction, Reason, UnreadSource
from karplint.change.objects.pairs import Pair, join_across_folders, key_of, pairs_in
from karplint.change.states import States
from karplint.clusters import Cluster
from karplint.model import Identity, Manifest, SourceKind
from karplint.sources.deployers import deployer_of
from karplint.sources.index.entry import Entry
from karplint.system import grouped

_Copies = dict[Identity, list[tuple[Manifest, Pair]]]


@dataclass
class Fates:
    """Those of one cluster. An object that the change does not reach has none."""

    listed: list[Fate] = field(default_factory=list)
    unread: list[UnreadSource] = field(default_factory=list)

    def of(self, manifest: Manifest) -> Fate | None:
        return self._by_manifest.get(manifest)

    @cached_property
    def _by_manifest(self) -> dict[Manifest | None, Fate]:
        return {manifest: fate for fate in self.listed for manifest in (fate.old, fate.new)}


class Rollout:
    """Loads only the clusters that the change reaches."""

    def __init__(self, clusters: Sequence[States]) -> None:
        self._states = {states.after: states for states in clusters if states.before}
        self._fates: dict[Cluster, Fates] = {}
        self._own: dict[Pair, Fates] = {}
        self._merged: dict[Fate, Fate] = {}
        self._copies: dict[Cluster, tuple[_Copies, _Copies]] = {}
        self._by_entry: dict[Cluster, dict[Entry | None, Pair]] = {}
        self._managements: dict[Cluster, Management] = {}
        self._recreates: dict[Entry, bool] = {}

    def fates_in(self, cluster: Cluster) -> Fates:
        """`cluster` is the state after."""
        if cluster not in self._fates:
            self._fates[cluster] = self._resolved(cluster) if self._is_reached(cluster) else Fates()
        return self._fates[cluster]

    def anywhere(self, earlier: Manifest) -> Fate | None:
        """The fate of an object of the base, in whichever cluster has it."""
        return next(filter(None, (self.fates_in(cluster).of(earlier) for cluster in self._pairs.copy())), None)

    def _is_reached(self, cluster: Cluster) -> bool:
        if cluster not in self._states or cluster in self._pairs:
            return cluster in self._states
        return any(self._has_a_recreated_ancestor(entry) for entry in cluster.entries)

    def _has_a_recreated_ancestor(self, entry: Entry) -> bool:
        for step in entry.lineage()[:-1]:
            if step not in self._recreates:
                holder = self._holders.get(step)
                fates = self._merged_fates(self._pair_of(step, holder)) if holder and holder in self._pairs else ()
                self._recreates[step] = any(
                    one.eventual.is_a_loss and one.new and one.new.group == "argoproj.io" for one in fates
                )
        return any(map(self._recreates.__getitem__, entry.lineage()[:-1]))

    def _resolved(self, cluster: Cluster) -> Fates:
        pairs = self._pairs_of(cluster)
        fates = [fate for pair in pairs for fate in self._merged_fates(pair)]
        # An object that passes to another source has one fate.
        taken_over = {
            self._merged[own].new for pair in pairs for own in self._own_fates(pair).listed if own in self._merged
        }
        merged = set(self._merged.values())
        fates = [fate for fate in fates if fate in merged or not fate.new or fate.new not in taken_over]
        fates = containers.with_their_contents(fates, (new for pair in pairs for new in pair.objects), cluster)
        return Fates(fates, [source for pair in pairs for source in self._own_fates(pair).unread])

    def _merged_fates(self, pair: Pair) -> list[Fate]:
        return [self._with_its_arrival(fate, pair) for fate in self._own_fates(pair).listed]

    def _with_its_arrival(self, leaving: Fate, pair: Pair) -> Fate:
        """Joins the fate of an object that leaves one source with that of its copy in another."""
        old = leaving.old
        if leaving.new or not old or not (copies := self._copies_in(pair)[1].get(key_of(old))):
            return leaving
        if leaving not in self._merged:
            new, new_pair = min(copies, key=lambda copy: copy[1].is_the_same)
            arrival = self._own_fates(new_pair).of(new) or Fate(ObjectAction.UNCHANGED, new, new)
            self._merged[leaving] = _moved(leaving, arrival, pair.states)
        return self._merged[leaving]

    def _own_fates(self, pair: Pair) -> Fates:
        """What one source does, whatever the others do."""
        if pair not in self._own:
            # An Application can deliver itself, and so ask for its own fates.
            self._own[pair] = Fates()
            self._own[pair] = self._find_own_fates(pair)
        return self._own[pair]

    def _find_own_fates(self, pair: Pair) -> Fates:
        declared, entry = self._fate_of_declarer(pair), pair.new or pair.old
        assert entry
        if pair.is_the_same and not (declared and declared.eventual.is_a_loss):
            return Fates()
        if not declared and entry.parent and entry.bundle.declared_by:
            return Fates()  # What declared the source was only guessed to be applied.
        if declared and entry.parent and entry.summary.kind == SourceKind.ARGOCD:
            holder = self._pair_of(entry.parent, pair.states.after).states
            management = self._managements.setdefault(holder.after, Management(holder))
            change = ApplicationChange(pair, declared, management, partial(self._in_the_cluster, pair))
            listed = change.fates()
            sources = [replace(one, release=management.release) for one in unread.sources_in(pair, change.removal)]
        else:
            listed, sources = list(self._under_another_deployer(pair, declared)), list(unread.sources_in(pair, None))
        of_sets = Fates(listed)
        listed = [*listed, *generated.fates_in(pair, lambda one: of_sets.of(one) or Fate.of_apply(one, one))]
        return Fates(list(unread.in_doubt(listed, pair)), sources)

    def _under_another_deployer(self, pair: Pair, declared: Fate | None) -> Iterator[Fate]:
        states = pair.states
        own = {key_of(old): old for old in pair.earlier_objects if not old.origin.generated_by}
        for new in {key_of(new): new for new in pair.objects if not new.origin.generated_by}.values():
            yield other_deployers.applied(own.pop(key_of(new), None) or self._in_the_cluster(pair, new), new, states)
        if pair.old and not pair.new and states.difference and states.difference.gets_a_deployer(pair.old):
            return  # That its files were applied by themselves was only a guess.
        is_still_synced = declared and declared.action is ObjectAction.LEFT and not declared.once_synced
        has_its_files = pair.old and states.difference and not states.difference.has_other_files_for(pair.old)
        for old in own.values():
            if states.may_have_lost_sight_of(old, old.name):
                yield unread.out_of_sight(old, pair)
            elif declared and is_still_synced and has_its_files:
                yield Fate(
                    ObjectAction.LEFT, old, why=f"{declared.manifest} stays in the cluster, because {declared.why}"
                )
            else:
                yield other_deployers.dropped(old, states)

    def _fate_of_declarer(self, pair: Pair) -> Fate | None:
        """That of the Application or the Flux object that delivers a source."""
        entry = pair.old or pair.new
        if not entry or not entry.parent or not (declarer := entry.bundle.declared_by):
            return None
        parent = self._pair_of(entry.parent, (pair.came_from or pair.states).after)
        # A root that delivers itself has its objects in that Application, and none in the source that was read first.
        copies = self._copies_in(parent)[0 if pair.old else 1].get(key_of(declarer), [])
        for copy, holder in sorted(copies, key=lambda one: one[0] is not declarer):
            if fate := self._own_fates(holder).of(copy):
                return self._with_its_arrival(fate, holder) if pair.old else fate
            if holder.is_the_same and copy is declarer:
                break
        new = pair.new.bundle.declared_by if pair.new else None
        if new:
            return Fate.of_apply(declarer if pair.old else None, new)
        return Fate(ObjectAction.UNCHANGED, declarer, declarer) if parent.is_the_same else None

    def _in_the_cluster(self, pair: Pair, new: Manifest) -> Manifest | None:
        copies = [old for old, _ in self._copies_in(pair)[0].get(key_of(new), ())]
        return next((old for old in copies if old.obj == new.obj), copies[0] if copies else None)

    def _copies_in(self, pair: Pair) -> tuple[_Copies, _Copies]:
        """The objects of a source's cluster, before and after."""
        cluster = pair.states.after
        if cluster not in self._copies:
            pairs = self._pairs_of(cluster)
            earlier = grouped((key_of(old), (old, one)) for one in pairs for old in one.earlier_objects)
            self._copies[cluster] = earlier, grouped((key_of(new), (new, one)) for one in pairs for new in one.objects)
        return self._copies[cluster]

    def _pair_of(self, entry: Entry, near: Cluster) -> Pair:
        """A source can go to several clusters, so the one `near` comes first."""
        for cluster in (near, self._holders.get(entry), *self._pairs):
            if cluster and cluster not in self._by_entry:
                self._by_entry[cluster] = {
                    one: pair for pair in self._pairs_of(cluster) for one in (pair.old, pair.new)
                }
            if cluster and entry in self._by_entry[cluster]:
                return self._by_entry[cluster][entry]
        return Pair(self._states[near], entry, entry)

    def _pairs_of(self, cluster: Cluster) -> list[Pair]:
        if cluster not in self._pairs:
            self._pairs[cluster] = pairs_in(self._states[cluster])
        return self._pairs[cluster]

    @cached_property
    def _pairs(self) -> dict[Cluster, list[Pair]]:
        """Starts with the clusters whose sources differ."""
        pairs = {cluster: pairs_in(states) for cluster, states in self._states.items() if not states.has_equal_sources}
        join_across_folders(list(pairs.values()))
        return pairs

    @cached_property
    def _holders(self) -> dict[Entry, Cluster]:
        states = (
            (cluster, state) for cluster, one in self._states.items() for state in (one.before, one.after) if state
        )
        return {entry: cluster for cluster, state in states for entry in state.entries}


def _moved(leaving: Fate, arrival: Fate, states: States) -> Fate:
    old, new = leaving.manifest, arrival.manifest
    taken_over = replace(Fate.of_apply(old, new) if arrival.action is ObjectAction.CREATED else arrival, old=old)
    if not deployer_of(old.bundle).name or not leaving.eventual.is_a_loss or leaving.once_synced:
        return taken_over
    if SourceKind.ARGOCD not in (old.bundle.kind, new.bundle.kind) or not deployer_of(new.bundle).name:
        return Fate.of_loss(old, new, loss) if (loss := states.loss_between(old, new)) else taken_over
    if arrival.action is ObjectAction.NOT_APPLIED and arrival.reason is not Reason.IMMUTABLE:
        return replace(leaving, new=new, why=f"{leaving.why}, and {arrival.why}")
    loss = deployer_of(old.bundle).loss_to_another_owner(old.bundle, new.bundle, is_taken_over=True)
    if loss is None:
        return taken_over
    if not old.bundle.is_a_helm_release and not leaving.culprit:
        first = deployer_of(old.bundle).way_to_keep(old)
        loss = loss._replace(help=f"first {first}, let that sync, and move it in a later change")
    if leaving.culprit:
        why = f"{leaving.why}, unless {new.bundle.label} has taken it over by then"
        loss = loss._replace(why=leaving.why if old.bundle.owner == new.bundle.owner else why, help=leaving.help)
    return replace(Fate.of_loss(old, new, loss), reason=leaving.reason, culprit=leaving.culprit)
