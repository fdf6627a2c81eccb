"""Renders plain manifests, which only need to be read."""

from karplint.model import Bundle, Cause, Doubt, SourceText, is_object, unwrap
from karplint.sources.render.recipes import PlainFiles
from karplint.sources.unread.damage import Usage, damage_of
from karplint.sources.workspace import Workspace


def render(recipe: PlainFiles, bundle: Bundle, workspace: Workspace) -> None:
    will_be_applied = workspace.options.for_cluster
    for source in map(workspace.source, recipe.paths):
        bundle.consumed.add(source.path)
        bundle.add_file(source, with_tool_settings=will_be_applied)
        # Otherwise discovery reports the faults of all files, whether or not they are delivered.
        if will_be_applied:
            bundle.doubts += [*damage_of(source, Usage(is_delivered=True, feeds_karpenter=True)), *_left_out(source)]


def _left_out(source: SourceText) -> list[Doubt]:
    """What was meant as an object and is none. Leaving it out in silence would prune it."""
    gaps = []
    for index, document in enumerate(source.documents):
        for data, path in unwrap(document.data):
            has_a_type = type(data) is dict and ("apiVersion" in data or "kind" in data)
            is_list_item = bool(path) and data is not None
            if not is_object(data) and (has_a_type or is_list_item):
                gaps.append(Doubt(Cause.SYNTAX, source.locate(index, path), "this object lacks apiVersion or kind"))
    return gaps
