"""What goes into helm or kustomize, what they print, and how a failure is reported."""

from karplint.files.snapshot import Kind
from karplint.kube import Object
from karplint.kube.yaml.faults import FlawKind
from karplint.model import Cause, Doubt, Hidden, Position, SourceText, is_object, unwrap
from karplint.sources.programs import BrokenText, MissingProgram, OutOfMemory, PastALimit, RenderError
from karplint.sources.workspace import Workspace
from karplint.system import ReadError


def require_inside(path: str, workspace: Workspace) -> None:
    if workspace.kind(path) is Kind.OUTSIDE:
        raise PastALimit(f"{workspace.shown(path)} is outside the repository")


def content_of(source: SourceText) -> bytes:
    """Raises RenderError."""
    try:
        return source.raw()
    except ReadError as error:
        raise PastALimit(f"{source.name} cannot be read: {error}") from None


def objects_of(printed: str | bytes, strict: bool) -> list[Object]:
    """With `strict`, anything but an object is an error: dropping it would prune what it was meant to be."""
    source = SourceText("", given=printed)
    parts = [data for document in source.documents for data, _ in unwrap(document.data) if data not in (None, {})]
    if source.error:
        raise BrokenText(f"the output cannot be read: {source.error.message}")
    flaws = [flaw for document in source.documents for flaw in document.flaws if flaw.kind is not FlawKind.REPEATED_KEY]
    if strict and (flaws or not all(map(is_object, parts))):
        raise RenderError(flaws[0].message if flaws else "the output has a document without apiVersion or kind")
    return list(filter(is_object, parts))


def failure(position: Position, what: str, error: RenderError, inputs: set[str], is_excused: bool = False) -> Doubt:
    """With `is_excused`, it may render with something that karplint has not seen, so it is only a warning."""
    cause = Cause.RENDER_MET_BROKEN_TEXT if isinstance(error, BrokenText) else Cause.RENDER_FAILED
    gap = Doubt(cause, position, f"{what} was not checked: {error.message}", inputs=inputs)
    if isinstance(error, MissingProgram):
        return gap._replace(help="install it, or list the folder under excludes in .karplint.yaml")
    if isinstance(error, OutOfMemory):
        gap = gap._replace(help="make the source need less, or raise the limit with --render-memory")
    # A limit is karplint's own refusal, and no fault of the source that could be set aside.
    return gap._replace(is_shown=not is_excused, hidden=Hidden.of(isinstance(error, PastALimit)))
