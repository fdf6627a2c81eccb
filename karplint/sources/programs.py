"""Runs helm and kustomize: without a shell, within limits of time and memory, and with errors that are safe to show."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from hashlib import sha256

from karplint.files.snapshot import MAX_BYTES
from karplint.system import deferred, scratch

# Within one wait, Python sleeps twice as long each time, so a long one would notice the end late.
_POLL_SECONDS = 0.008
_SECONDS_FOR_A_VERSION = 5
USUAL_MEMORY = 512
"""In MiB. kustomize builds 12 MB of CRDs within half of that."""
# The stack of each thread counts as memory, so a machine with many cores would otherwise use the limit up.
_MOST_CORES = 2
_OUT_OF_MEMORY = deferred(r"^(fatal error|runtime(/cgo)?): .*(out of memory|cannot allocate|pthread_create)", re.M)
# Both programs quote whole objects, patches and values in their errors.
_QUOTED_CONTENT = deferred(
    r"""map\[|\{\{?(?!template ")["\w]|\[patch=|patch="|apiVersion:|\b(?:string)?[dD]ata:|`"""
    r"|invalid value|(?<=anchor )'|(?<=key: )"
    r"|(?<=iterate over )|(?<=evaluate field )(?=\W)|(?<=unable to cast )|(?<=with value )"
    r"|(?<=error calling fail: )|(?<=parsing )\"|(?<=secret )'|(?<=literal source )|(?<=literal sources )"
    r"|(?<=: line )\[|(?<=\]: )\\?\"|(?<=repeats the key )|(?<=cannot unmarshal )"
)
_LONGEST_MESSAGE = 1000
_SCHEMA_ERROR = "values don't meet the specifications of the schema"
# The place of each fault, as helm 4 and helm 3 write it. What follows the place quotes the value.
_SCHEMA_FAULT = deferred(r"^\s*- (?:at '([^'\n]*)'|([\w.()-]+)): (missing propert.*|\S+ is required$)?", re.M)


class RenderError(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def with_path(self, scratch_path: str, shown_as: str) -> "RenderError":
        """The same error, naming the user's folder in place of its scratch copy."""
        return type(self)(self.message.replace(scratch_path, shown_as))


class MissingProgram(RenderError):
    pass


class PastALimit(RenderError):
    pass


class OutOfMemory(PastALimit):
    """A program needs more memory than it may have."""


class BrokenText(RenderError):
    """A file or a template does not parse."""


class ProgramFailed(RenderError):
    """A program ran to its end, and refused the input."""


def find(name: str) -> str | None:
    """Relative entries of PATH are passed over: they would find a program in the repository."""
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    return shutil.which(name, path=os.pathsep.join(folders))


class Programs:
    """Runs programs, and knows which are running."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()

    def version(self, name: str) -> str:
        """A text that changes when the program does. Empty if it is not installed."""
        if (program := find(name)) is None:
            return ""
        real = os.path.realpath(program)
        try:
            with open(real, "rb") as file:
                status = os.fstat(file.fileno())
                # A script or a version manager stays the same when what it runs is upgraded.
                is_a_shim = file.read(2) == b"#!" or os.path.basename(real) != name
            arguments = ["version", "--client"] if name == "kubectl" else ["version"]
            printed = self.run(name, arguments, _SECONDS_FOR_A_VERSION) if is_a_shim else b""
        except (OSError, RenderError):
            return os.urandom(8).hex()
        return f"{real} {status.st_size} {status.st_mtime_ns} {sha256(printed).hexdigest()}"

    def run(self, name: str, arguments: list[str], timeout: float, memory: int = USUAL_MEMORY) -> bytes:
        program = find(name)
        if program is None:
            raise MissingProgram(f"{name} is not installed, or not on PATH")
        with scratch.folder() as empty, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            isolation = {
                "KUBECONFIG": os.devnull,
                "HELM_PLUGINS": empty,
                "HELM_DEBUG": "false",
                "GIT_ALLOW_PROTOCOL": "none",
                "GOMAXPROCS": str(_MOST_CORES),
                # From here on Go collects garbage sooner, so only what is in use meets the limit.
                "GOMEMLIMIT": f"{memory * 3 // 4}MiB",
            }
            try:
                process = subprocess.Popen(
                    [program, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    cwd=empty,
                    env={**os.environ, **isolation},
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise RenderError(f"{name} could not be started: {error}") from None
            self._running.add(process)
            try:
                _limit(process, timeout, memory)
                _wait(process, name, timeout, memory, (out.fileno(), err.fileno()))
            finally:
                _kill(process)
                process.wait()
                self._running.discard(process)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                complaint = err.read(65536).decode(errors="replace")
                if _OUT_OF_MEMORY.search(complaint):
                    raise _out_of_memory(name, memory)
                cause = safe_to_show(complaint)
                failure = ProgramFailed if process.returncode > 0 else RenderError  # It was killed.
                raise failure(f"{name} failed: {cause or f'exit status {process.returncode}'}")
            return out.read()

    def stop_all(self) -> None:
        """Each program has a session of its own, so Ctrl-C does not reach it."""
        for process in list(self._running):
            _kill(process)


def safe_to_show(stderr: str) -> str:
    if _SCHEMA_ERROR in stderr:
        faults = [f"{new or old or '/'} {missing}".strip() for new, old, missing in _SCHEMA_FAULT.findall(stderr)]
        return f"the values do not fit the chart's schema at {', '.join(dict.fromkeys(faults[:10]))}"[:600]
    lines = [
        line.strip() for line in stderr.splitlines() if not re.match(r"\s*($|#|W(ARN|arn)|Use --debug|level=)", line)
    ]
    message = " ".join(lines[:4]).removeprefix("Error: ")
    if len(message) > _LONGEST_MESSAGE:
        # Between words, as half the path of a scratch folder could no longer be replaced by the user's own.
        message = message[:_LONGEST_MESSAGE].rsplit(" ", 1)[0] + " ..."
    quoted = _QUOTED_CONTENT.search(message)
    return message[: quoted.start()] + "[content withheld]" if quoted else message


def _limit(process: "subprocess.Popen[bytes]", timeout: float, memory: int) -> None:
    """The limits on processor time and on output end a program whose karplint has been killed."""
    if sys.platform == "linux":
        import resource

        seconds = int(min(timeout, 10**6) * _MOST_CORES) + 10
        limits = {
            resource.RLIMIT_DATA: memory << 20,
            resource.RLIMIT_CPU: seconds,
            resource.RLIMIT_FSIZE: 2 * MAX_BYTES,
        }
        for kind, most in limits.items():
            # The program may have ended, or may have a lower limit already.
            with contextlib.suppress(OSError):
                if not 0 <= resource.prlimit(process.pid, kind)[0] < most:
                    resource.prlimit(process.pid, kind, (most, most))


def _wait(process: "subprocess.Popen[bytes]", name: str, timeout: float, memory: int, outputs: tuple[int, int]) -> None:
    deadline = time.monotonic() + timeout
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if any(os.fstat(output).st_size > MAX_BYTES for output in outputs):
            raise PastALimit(f"{name} printed more than {MAX_BYTES >> 20} MiB")
        if process.returncode is not None:
            return
        if _resident_bytes(process) > memory << 20:
            raise _out_of_memory(name, memory)
        if time.monotonic() > deadline:
            raise PastALimit(f"{name} timed out after {timeout:g} seconds")


def _resident_bytes(process: "subprocess.Popen[bytes]") -> int:
    """Go maps memory over a range that it has reserved, and one such step can pass the kernel's limit by any amount."""
    with contextlib.suppress(OSError), open(f"/proc/{process.pid}/statm", "rb") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _out_of_memory(name: str, memory: int) -> OutOfMemory:
    return OutOfMemory(f"{name} needs more than {memory} MiB of memory")


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
