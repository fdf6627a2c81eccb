"""Which sources a change reaches, through the files that differ between two states of a repository."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from karplint.change.changed_files import ChangedFile, Side, changed_files
from karplint.change.mentions import Mentions
from karplint.model import Bundle, Cause, Doubt, Manifest, Reach, SourceKind
from karplint.sources.index.entry import CLASS_KINDS, Entry
from karplint.system import grouped, is_within


class Difference:
    def __init__(self, before: Side, after: Side) -> None:
        self.before, self.after = before, after
        self.entries = [*before.index.entries, *after.index.entries]
        self._files_into: dict[Entry, set[ChangedFile]] = {}
        self._entries: dict[Bundle | None, Entry] = {}

    @cached_property
    def files(self) -> list[ChangedFile]:
        return changed_files(self.before, self.after)

    def later_path(self, earlier_path: str) -> str:
        return self.after.path_of(self.before.name_of(earlier_path))

    def among(self, paths: Iterable[str]) -> set[ChangedFile]:
        return {self._by_path[path] for path in paths if path in self._by_path}

    def read_by(self, entry: Entry) -> set[ChangedFile]:
        """The changed files that a source read or looked for, whether or not they made a difference to it."""
        return self.among([entry.home, *entry.read, *entry.summary.other_inputs])

    def has_other_files_for(self, earlier: Entry) -> bool:
        """Whether the change edits, adds or removes a file of a source of the base."""
        folder = None if earlier.parent and earlier.home == earlier.parent.home else earlier.home
        return bool(self.among(earlier.read)) or any(
            folder and is_within(one.earlier_path, folder) for one in self.files
        )

    def has_kept_the_files_of(self, earlier: Bundle) -> bool:
        """Whether a source of the base has a folder of its own, and every file that it read is still there."""
        entry, exists = self.entry_of(earlier), self.after.workspace.snapshot.exists
        has_a_folder = entry.parent is not None and entry.home != entry.parent.home
        return has_a_folder and all(exists(file.path) for file in self.among(entry.read))

    def gets_a_deployer(self, earlier: Entry) -> bool:
        """Whether a file, an overlay or a chart that nothing delivered is read by a deployer after the change."""
        return not earlier.deployer.name and self.later_path(earlier.home) in self._delivered

    def is_still_delivered(self, earlier: Bundle) -> bool:
        """Whether any deployer reads the folder of a source after the change."""
        return any(entry.deployer.name for entry in self._later_by_home.get(self.later_path(earlier.home), ()))

    def accounts_reading(self, file: ChangedFile) -> list[Entry]:
        """In either state."""
        return self._account_readers.get(file, [])

    def files_into(self, entry: Entry) -> set[ChangedFile]:
        """The changed files that reach a source. Empty if it is the same in both states."""
        if entry not in self._files_into:
            files = set().union(*map(self.read_by, entry.lineage()))
            self._files_into[entry] = set() if not files or self._has_a_twin(entry) else files
        return self._files_into[entry]

    def files_into_bundle(self, bundle: Bundle) -> set[ChangedFile]:
        return self.files_into(self.entry_of(bundle))

    def files_into_gap(self, gap: Doubt) -> set[ChangedFile]:
        """For the gap of a file. A chart that is installed, and gives no pools with its values, was fully read."""
        source = gap.position.source
        readers = self._charts_with(source.path) if gap.cause is Cause.UNREAD_POOL and not source.error else []
        if not readers:
            return self.among([source.path, *gap.inputs])
        return set().union(*(self.files_into(entry) for entry in readers if entry.summary.kind == SourceKind.CHART))

    def entry_of(self, bundle: Bundle) -> Entry:
        return self.lineage_of(bundle)[-1]

    def lineage_of(self, bundle: Bundle) -> list[Entry]:
        """Empty for a bundle of neither state, such as the live export."""
        if bundle not in self._entries:
            self._entries |= {entry.loaded: entry for entry in self._by_root.get(bundle.top_home, ())}
        return self._entries[bundle].lineage() if bundle in self._entries else []

    def side_of(self, entry: Entry) -> Side:
        return self.before if entry in self._earlier_entries else self.after

    def has_as_many_copies(self, node_class: Manifest) -> bool:
        """Whether a class that seems to come or go has only moved to another group of folders."""
        before, after = self._classes
        return before[_as_a_key(node_class)] == after[_as_a_key(node_class)]

    def is_unread_now(self, earlier: Entry) -> bool:
        """Whether a file that changes an earlier source now goes into something that failed, or was not followed."""
        culprits, name = self.files_into(earlier), self.before.name_of(earlier.home)
        unread = (gap.position.source.path for gap in self.after.index.gaps if gap.position.source.error)
        if culprits & self.among(unread):
            return True
        successors = {entry for file in culprits for entry in self._later_readers.get(file, ())}
        return any(_may_hide(name, entry.bundle) for entry in successors)

    def still_gives(self, earlier: Entry, manifest: Manifest) -> bool:
        """Whether the folder of a source gives one of its objects to any cluster after the change."""
        later = self._later_by_home.get(self.later_path(earlier.home), ())
        return any(manifest.identity in entry.identities(manifest.kind) for entry in later)

    def left_lying(self) -> set[Entry]:
        """The sources that something installed before, and that nothing installs now, with all that they deliver."""
        roots = [entry for entry in self.after.index.entries if not entry.parent]
        earlier_roots = {self.before.name_of(entry.home) for entry in self.before.index.entries if not entry.parent}
        new = {
            self.before.path_of(name): root
            for root in roots
            if (name := self.after.name_of(root.home)) not in earlier_roots
        }
        users = grouped(
            (path, one) for one in (self.after.index.entries if new else ()) for path in one.summary.consumed
        )
        lying: set[Entry] = set()
        for earlier in self.before.index.entries if new else ():
            # An overlay that is itself gone was only ever a guess at how its files are applied.
            if not (earlier.is_a_file or earlier.deployer.name) and self.later_path(earlier.home) not in users:
                continue
            dropped = [new[path] for path in earlier.summary.consumed if path in new]
            dropped = [root for root in dropped if set(users.get(root.home, ())) <= {root}]
            lying.update(dropped if dropped and not self.is_unread_now(earlier) else ())
        return {entry for entry in self.after.index.entries if entry.lineage()[0] in lying} if lying else set()

    def only_guessed_on(self, side: Side) -> set[Entry]:
        """What karplint switched on in one state, where the other shows that the switch is the change itself."""
        guessed = [entry for entry in side.index.entries if entry.summary.is_switched_on]
        other = self.before if side is self.after else self.after
        shown = {
            os.path.dirname(other.name_of(entry.lineage()[0].home))
            for entry in (other.index.entries if guessed else ())
            if "NodePool" in entry.summary.names and not entry.summary.is_guessed
        }
        return {entry for entry in guessed if os.path.dirname(side.name_of(entry.lineage()[0].home)) in shown}

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.before, self.after

    @cached_property
    def _by_path(self) -> dict[str, ChangedFile]:
        return {path: file for file in self.files for path in (file.earlier_path, file.path)}

    @cached_property
    def _account_readers(self) -> dict[ChangedFile, list[Entry]]:
        accounts = (entry for side in self._sides for entry in side.index.accounts)
        return grouped((file, entry) for entry in accounts for file in self.read_by(entry))

    @cached_property
    def _classes(self) -> list[Counter[str]]:
        """For each side, how often it has each class."""
        holders = ([entry for entry in side.index.entries if entry.identities(*CLASS_KINDS)] for side in self._sides)
        objects = ((found for entry in listed for found in entry.bundle.manifests) for listed in holders)
        return [Counter(_as_a_key(found) for found in listed if found.kind in CLASS_KINDS) for listed in objects]

    @cached_property
    def _by_root(self) -> dict[str, list[Entry]]:
        return grouped((entry.lineage()[0].home, entry) for entry in self.entries)

    @cached_property
    def _later_by_home(self) -> dict[str, list[Entry]]:
        return grouped((entry.home, entry) for entry in self.after.index.entries)

    @cached_property
    def _delivered(self) -> set[str]:
        return {path for entry in self.after.index.entries if entry.deployer.name for path in entry.summary.consumed}

    @cached_property
    def _earlier_entries(self) -> set[Entry]:
        return set(self.before.index.entries)

    @cached_property
    def _later_readers(self) -> dict[ChangedFile, list[Entry]]:
        return grouped((file, entry) for entry in self.after.index.entries for file in self.files_into(entry))

    def _charts_with(self, template: str) -> list[Entry]:
        rendered = (entry for entry in self.entries if not entry.is_a_file)
        return [entry for entry in rendered if template in entry.read and is_within(template, entry.home)]

    @cached_property
    def _versions(self) -> set[str]:
        """The versions of sources that both states have."""
        before, after = ({entry.version for entry in side.index.entries} for side in self._sides)
        return (before & after) - {""}

    def _has_a_twin(self, entry: Entry) -> bool:
        """A Terraform root or a helmfile has one version for all its bundles, so those are compared one by one."""
        if entry.version in self._versions or not entry.deployer.has_many_bundles_in_a_source:
            return entry.version in self._versions
        namesakes = self._by_place.get(self._place_of(entry), [])
        contents = [_content_of(other.bundle) for other in namesakes]
        is_in_both = len(set(map(self._earlier_entries.__contains__, namesakes))) == 2
        return is_in_both and contents[0] is not None and all(content == contents[0] for content in contents)

    @cached_property
    def _by_place(self) -> dict[tuple[str, ...], list[Entry]]:
        entries = (entry for entry in self.entries if entry.deployer.has_many_bundles_in_a_source)
        return grouped((self._place_of(entry), entry) for entry in entries if self.read_by(entry))

    def _place_of(self, entry: Entry) -> tuple[str, ...]:
        top = entry.lineage()[0]
        root = os.path.dirname(self.side_of(entry).name_of(top.home))
        return root, top.summary.variant, entry.summary.destination, entry.bundle.label, entry.bundle.namespace


def _as_a_key(manifest: Manifest) -> str:
    return json.dumps(manifest.obj, sort_keys=True)


def _content_of(bundle: Bundle) -> object:
    """None if something that was not read may differ without showing here."""
    if any(gap.reaches(Reach.SETTINGS) or gap.is_a_failed_render for gap in bundle.gaps):
        return None
    objects = [(manifest.obj, manifest.origin.values) for manifest in bundle.manifests]
    return objects, bundle.unseen_inputs, bundle.references, bundle.installation, len(bundle.gaps)


def _may_hide(name: str, bundle: Bundle) -> bool:
    """Whether a bundle may deliver the source of this name, in a part that was not read."""
    if any(gap.has_lost_its_objects for gap in bundle.gaps):
        return True
    is_skipped = any(gap.is_a_skip for gap in bundle.gaps) and not bundle.manifests
    return is_skipped and bundle.declared_by is not None and Mentions(str(bundle.declared_by.obj)).may_name(name)
