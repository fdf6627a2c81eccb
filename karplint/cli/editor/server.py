"""The protocol: it keeps the open texts, and hands all work to the checker's thread."""

import asyncio
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lsprotocol import types
from pygls import uris
from pygls.exceptions import JsonRpcInternalError
from pygls.lsp.server import LanguageServer

from karplint import __version__
from karplint.cli.editor.checker import Checker, Superseded
from karplint.cli.editor.diagnostics import ByUri
from karplint.cli.editor.places import Places
from karplint.system import internal_error

_Answer = TypeVar("_Answer")
_SECONDS_BETWEEN_LOOKS = 1
# In a large repository, the pause grows so that looking at the disk takes at most a fiftieth of the time.
_PAUSE_FOR_A_SECOND_OF_LOOKING = 50


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("karplint", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.checker = Checker(self._stop_if_superseded)
        self._thread = ThreadPoolExecutor(1)
        self._tasks: set[asyncio.Task[None]] = set()
        self._published: ByUri = {}
        self._published_versions: dict[str, int | None] = {}
        self._newest_run = self._current_run = 0

    def run(self) -> None:
        try:
            self.start_io()
        finally:
            self._newest_run += 1
            self.checker.interrupt()
            self._thread.submit(self.checker.close)
            self._thread.shutdown()

    def check_again(self) -> None:
        self._newest_run += 1
        run, (texts, places) = self._newest_run, self._open_files()

        def diagnose() -> ByUri | None:
            self._current_run = run
            try:
                self._stop_if_superseded("")
                return self.checker.diagnose(texts, places)
            except Superseded:
                return None

        # It is queued at once, so that a question which follows is answered for this text.
        job = asyncio.wrap_future(self._thread.submit(diagnose))

        async def publish() -> None:
            if (found := await job) is not None and run == self._newest_run:
                self._publish(found)

        self.start(publish())

    async def look_at_the_disk(self) -> float:
        """Returns how long the look took."""

        def look() -> tuple[bool, float]:
            start = time.monotonic()
            return self.checker.notice_the_disk(), time.monotonic() - start

        has_changed, seconds = await asyncio.wrap_future(self._thread.submit(look))
        if has_changed:
            self.check_again()
        return seconds

    async def watch_the_disk(self) -> None:
        while True:
            seconds = await self.look_at_the_disk()
            await asyncio.sleep(max(_SECONDS_BETWEEN_LOOKS, seconds * _PAUSE_FOR_A_SECOND_OF_LOOKING))

    async def ask(self, question: Callable[[str, Any, Places], _Answer], uri: str, where: object) -> _Answer | None:
        (texts, places), path, run = self._open_files(), _path_of(uri), self._newest_run

        def answer() -> _Answer | None:
            self._current_run = run
            try:
                self.checker.diagnose(texts, places)  # It has done so already, unless the disk has changed.
                return question(path, where, places)
            except Superseded:
                return None
            except Exception as error:
                if os.environ.get("KARPLINT_DEBUG"):
                    raise
                raise JsonRpcInternalError(internal_error(error)) from None

        return await asyncio.wrap_future(self._thread.submit(answer)) if path in texts else None

    def start(self, work: Any) -> None:
        # The event loop keeps only a weak reference to a task.
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _stop_if_superseded(self, _progress: str) -> None:
        if self._current_run != self._newest_run:
            raise Superseded

    def _open_files(self) -> tuple[dict[str, str], Places]:
        documents = {path: one for one in self.workspace.text_documents.values() if (path := _path_of(one.uri))}
        texts = {path: document.source for path, document in documents.items()}
        open_uris = {path: document.uri for path, document in documents.items()}
        return texts, Places(self.workspace.position_codec, open_uris, texts)

    def _publish(self, found: ByUri) -> None:
        """Only for the files whose text or diagnostics have changed."""
        versions = {one.uri: one.version for one in self.workspace.text_documents.values() if _path_of(one.uri)}
        for uri in {**self._published, **found, **versions}:
            listed, version = found.get(uri, []), versions.get(uri)
            if listed != self._published.get(uri, []) or version != self._published_versions.get(uri):
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, listed, version))
        self._published, self._published_versions = found, versions


def _path_of(uri: str) -> str:
    """Empty for a text that is no file, such as one side of a diff."""
    return os.path.normpath(path) if uri.startswith("file:") and (path := uris.to_fs_path(uri)) else ""


def serve() -> None:
    server = Server()

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        # As on the command line, outside Git the working directory stands for the repository.
        if (root := server.workspace.root_path) and os.path.isdir(root):
            os.chdir(root)
        server.start(server.watch_the_disk())

    for event in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
        server.feature(event)(lambda _params: server.check_again())
    for event in (types.TEXT_DOCUMENT_DID_SAVE, types.WORKSPACE_DID_CHANGE_WATCHED_FILES):
        server.feature(event)(lambda _params: server.start(server.look_at_the_disk()))

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await server.ask(server.checker.hover, params.text_document.uri, params.position)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        return await server.ask(server.checker.actions, params.text_document.uri, params.range)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"', "/", "["]))
    async def complete(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        return await server.ask(server.checker.completions, params.text_document.uri, params.position)

    server.run()
