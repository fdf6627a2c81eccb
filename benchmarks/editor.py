"""Types into `karplint lsp`, and times each diagnostic. It needs Linux, to read the server's memory."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import corpora

_TYPING_PAUSE_SECONDS = 0.02


class Editor:
    def __init__(self, repository: Path, file: str, cache: Path) -> None:
        self._saved, self._uri, self._version = (repository / file).read_text(), (repository / file).as_uri(), 0
        env, pipe = os.environ | {"KARPLINT_CACHE_DIR": str(cache)}, subprocess.PIPE
        self._server = subprocess.Popen(["karplint", "lsp"], stdin=pipe, stdout=pipe, env=env, cwd=repository)

    def __enter__(self) -> "Editor":
        self._send("initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=1)
        self._receive()
        self._send("initialized", {})
        document = {"uri": self._uri, "languageId": "yaml", "version": 0, "text": self._saved}
        self._send("textDocument/didOpen", {"textDocument": document})
        self._diagnostics()
        return self

    def __exit__(self, *_error: object) -> None:
        self._server.terminate()
        self._server.communicate()

    def type(self, is_parsed: bool) -> float:
        """Every other edit has a fault, and no text comes twice. Returns the seconds until the right answer."""
        self._version += 1
        is_faulty = self._version % 2 == 1
        text = self._saved.replace("consolidateAfter: 5m", f"consolidateAfter: {time.time_ns() // 10**6 % 10**9}s", 1)
        if is_faulty:
            text = text.replace("WhenEmptyOrUnderutilized", corpora.FAULT if is_parsed else "[When", 1)
        change = {"textDocument": {"uri": self._uri, "version": self._version}, "contentChanges": [{"text": text}]}
        time.sleep(_TYPING_PAUSE_SECONDS)
        start = time.perf_counter()
        self._send("textDocument/didChange", change)
        codes = [diagnostic.get("code") for diagnostic in self._diagnostics()]
        seconds = time.perf_counter() - start
        if codes != ["schema/invalid" if is_parsed else "input/syntax"] * is_faulty:
            raise SystemExit(f"karplint lsp did not find just the planted fault: {codes}")
        return seconds

    @property
    def mebibytes(self) -> float:
        resident_pages = int(Path(f"/proc/{self._server.pid}/statm").read_text().split()[1])
        return resident_pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def _diagnostics(self) -> list[dict[str, Any]]:
        while True:
            published = self._receive().get("params", {})
            if (published.get("uri"), published.get("version")) == (self._uri, self._version):
                return published["diagnostics"]

    def _send(self, method: str, params: object, **more: object) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        assert self._server.stdout
        lines = iter(self._server.stdout.readline, b"")
        length = next(int(line.split(b":")[1]) for line in lines if line.startswith(b"Content-Length"))
        next(line for line in lines if not line.strip())
        return json.loads(self._server.stdout.read(length))
