"""Checks the open files, and answers questions about them. All of it runs in one thread, apart from the protocol."""

import os
from collections.abc import Callable, Mapping

from lsprotocol import types

from karplint.cli.editor import actions, completion, diagnostics, hover
from karplint.cli.editor.diagnostics import ByUri
from karplint.cli.editor.places import Places
from karplint.cli.editor.project import Home, Project
from karplint.system import KarplintError, internal_error


class Superseded(BaseException):
    """A newer edit has come. Like an interrupt, it is not caught on its way."""


class Checker:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress
        self._projects: dict[Home, Project] = {}
        self._homes: dict[str, Home] = {}

    def diagnose(self, texts: Mapping[str, str], places: Places) -> ByUri:
        self._homes = {path: self._homes.get(path) or Home.of(path) for path in texts}
        for home in self._projects.keys() - self._homes.values():
            self._projects.pop(home).close()
        found: ByUri = {}
        for home in dict.fromkeys(self._homes.values()):
            self._progress("")
            own_texts = {path: text for path, text in texts.items() if self._homes[path] == home}
            for uri, listed in self._diagnose(home, own_texts, places).items():
                found[uri] = [*found.get(uri, ()), *(one for one in listed if one not in found.get(uri, ()))]
        return found

    def notice_the_disk(self) -> bool:
        """Whether anything has changed that the last check read."""
        changed = [project for project in self._projects.values() if project.notice_the_disk()]
        homes, self._homes = self._homes, {path: Home.of(path) for path in self._homes}
        return bool(changed) or homes != self._homes

    def interrupt(self) -> None:
        """May be called from another thread."""
        for project in list(self._projects.values()):
            project.interrupt()

    def close(self) -> None:
        while self._projects:
            self._projects.popitem()[1].close()

    def hover(self, path: str, position: types.Position, places: Places) -> types.Hover | None:
        project, source = self._project_of(path), places.source(path)
        if not project or not project.outcome or not project.outcome.survey:
            return None
        text = hover.text_at(source, places.offset(source, position), project.outcome.survey, project)
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text)) if text else None

    def actions(self, path: str, selected: types.Range, places: Places) -> list[types.CodeAction]:
        project, lines = self._project_of(path), range(selected.start.line + 1, selected.end.line + 2)
        return list(actions.on_lines(project.outcome, path, lines, places)) if project and project.outcome else []

    def completions(self, path: str, position: types.Position, places: Places) -> list[types.CompletionItem]:
        project, source = self._project_of(path), places.source(path)
        release = project.oldest_release_for(path) if project else None
        choices = completion.choices_at(source.text, places.offset(source, position), release)
        if not choices:
            return []
        word = places.between(source, choices.start, choices.end)
        return [
            types.CompletionItem(
                text.strip('"'),
                kind=types.CompletionItemKind.Value,
                sort_text=f"{rank:04}",
                text_edit=types.TextEdit(word, text),
            )
            for rank, text in enumerate(choices.texts)
        ]

    def _project_of(self, path: str) -> Project | None:
        return self._projects.get(self._homes[path]) if path in self._homes else None

    def _diagnose(self, home: Home, texts: dict[str, str], places: Places) -> ByUri:
        if home not in self._projects:
            self._projects[home] = Project(home, self._progress)
        try:
            return diagnostics.of_findings(self._projects[home].check(texts).shown, places)
        except (KarplintError, OSError) as error:
            return diagnostics.of_failure(str(error), texts, places)
        except Exception as error:
            if os.environ.get("KARPLINT_DEBUG"):
                raise
            return diagnostics.of_failure(internal_error(error), texts, places)
