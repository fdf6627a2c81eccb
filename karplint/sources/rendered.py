"""Reads what helm or kustomize printed."""

from karplint.kube.objects import Object
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import is_object, unwrap
from karplint.sources.programs import MissingProgram, PastALimit, RenderError
from karplint.sources.text import Position, SourceText
from karplint.yamlio.faults import FlawKind


def objects_of(output: str | bytes, strict: bool) -> list[Object]:
    """With `strict`, anything but an object is an error: dropping it would prune what it was meant to be."""
    source = SourceText("", given=output)
    parts = [data for document in source.documents for data, _ in unwrap(document.data) if data not in (None, {})]
    if source.error:
        raise RenderError(f"the output cannot be read: {source.error.message}")
    flaws = [flaw for document in source.documents for flaw in document.flaws if flaw.kind is not FlawKind.REPEATED_KEY]
    if strict and (flaws or not all(map(is_object, parts))):
        raise RenderError(flaws[0].message if flaws else "the output has a document without apiVersion or kind")
    return list(filter(is_object, parts))


def failure(position: Position, what: str, error: RenderError, inputs: set[str], severity: str = "") -> Gap:
    missing = isinstance(error, MissingProgram)
    help = "install it, or list the folder under excludes in .karplint.yaml" if missing else ""
    message = f"{what} was not checked: {error}"
    # A limit is karplint's own refusal, and no fault of the source that could be set aside.
    may_hide_pools = isinstance(error, PastALimit)
    return Gap(Reason.RENDER_FAILED, position, message, help, "" if missing else severity, inputs, may_hide_pools)
