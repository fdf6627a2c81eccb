"""Finds the edits of pools and classes that a switch leaves off, where nothing shows that the switch stays off."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from karplint.change.changed_files import ChangedFile
from karplint.model import Bundle, Manifest, Reach
from karplint.planning.changed_text import ChangedText
from karplint.planning.reach import PoolSources, Unaccounted
from karplint.sources.deployers.argocd import Application
from karplint.sources.index.entry import Entry
from karplint.sources.index.trials import has_sample_values
from karplint.sources.render.tools import is_chart
from karplint.sources.unread import definitions

_WHY = "it changes a pool or a class that {} leaves off, and nothing here shows that no cluster turns that on"
_KEY = re.compile(r"([\w-]+)[\"']?:(?= |$)")


def doubts(reach: PoolSources) -> Iterator[Unaccounted]:
    difference = reach.difference
    twins: dict[tuple[str, ...], list[Entry]] = {}
    for entry in filter(difference.files_into, reach.entries):
        home = difference.side_of(entry).name_of(entry.home)
        owner = entry.bundle.label if entry.parent else ""
        twins.setdefault((home, owner, entry.summary.variant, entry.summary.destination), []).append(entry)
    for entries in twins.values():
        files = _in_terraform(entries, reach) if entries[0].is_a_file else _in_a_chart(entries, reach)
        if files:
            yield Unaccounted(files, _WHY.format(entries[0].bundle.label), set())


def _in_terraform(entries: list[Entry], reach: PoolSources) -> set[ChangedFile]:
    first, last = entries[0].bundle.root.switched_off, entries[-1].bundle.root.switched_off
    is_edited = any(last.get(address, digest) != digest for address, digest in first.items())
    return reach.difference.files_into(entries[0]) if is_edited else set()


def _in_a_chart(entries: list[Entry], reach: PoolSources) -> set[ChangedFile]:
    """`entries` has one source, in the states in which it exists."""
    difference, entry = reach.difference, entries[0]
    workspace = difference.side_of(entry).workspace
    if len(entries) < 2 or not _may_have_other_values(entry.bundle) or not is_chart(entry.home, workspace):
        return set()
    changed, found = difference.files_into(entry), set()
    # An environment's own file of values shows what that environment turns on.
    has_an_environment = bool(entry.summary.variant) and not has_sample_values(entry, workspace)
    for path in workspace.all_files_in(os.path.join(entry.home, "templates")):
        text = workspace.source(path).text
        defined = Counter(one.kind for one in definitions.in_text(text)) if "Node" in text else Counter()
        name = difference.side_of(entry).name_of(path)
        given = [_rendered_from(name, one, reach) for one in entries] if defined else []
        is_off = any(defined - Counter(one.kind for one in listed) for listed in given)
        if is_off and [one.obj for one in given[0]] == [one.obj for one in given[-1]]:
            found |= {file for file in changed if _edits(file, name, text, has_an_environment, reach)}
    return found


def _may_have_other_values(bundle: Bundle) -> bool:
    """A deployer that gets nothing from a chart is not how that chart is used."""
    lacks_values = any(one.origin.doubts for one in bundle.manifests)
    is_unused = not bundle.manifests and not bundle.is_left_alone and Application.of(bundle) is not None
    return bundle.is_in_doubt(Reach.DEPLOYMENT) or bool(bundle.unseen_inputs) or lacks_values or is_unused


def _rendered_from(template: str, entry: Entry, reach: PoolSources) -> list[Manifest]:
    path = reach.difference.side_of(entry).path_of(template)
    return [manifest for manifest in entry.bundle.manifests if manifest.origin.template_file == path]


def _edits(file: ChangedFile, template: str, text: str, has_an_environment: bool, reach: PoolSources) -> bool:
    """Whether a changed file is the template, or changes a default or a helper that the template names."""
    lines, words = ChangedText(file, reach.difference).lines, set(re.findall(r"[\w-]+", text))
    if file.name == template or has_an_environment:
        return file.name == template and bool(lines)
    if os.path.basename(file.name).startswith("_"):
        helpers = re.findall(r'define\s+"([^"]+)"', reach.difference.after.workspace.source(file.path).text)
        return bool(lines) and any(f'"{helper}"' in text for helper in helpers)
    paths = (_KEY.findall(line)[:3] for line in lines) if os.path.basename(file.name) == "values.yaml" else ()
    return any(keys and words.issuperset(keys) for keys in paths)
