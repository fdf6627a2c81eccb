"""Renders a chart once more, to see what chance, the clock and `lookup` change in its objects."""

import re
from collections.abc import Callable, Iterator

from karplint.kube import Object, string
from karplint.kube.objects import differing_paths
from karplint.model import Manifest, Unstable
from karplint.sources.programs import RenderError
from karplint.sources.render import helm_actions
from karplint.sources.render.helm_archives import unpacked


def _function(names: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![\w.$/'-])(%s)\b" % names)


_CHANCE = _function(
    rb"rand(AlphaNum|Alpha|Numeric|Ascii|Bytes|Int)|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|"
    rb"gen(PrivateKey|CA|SelfSignedCert|SignedCert)(WithKey)?"
)
_NOW, _LOOKUP = _function(b"now"), _function(b"lookup")
# Two renders within one second would agree on the time.
_LONG_AGO = b'(toDate "2006-01-02T15:04:05" "2001-02-03T04:05:06")'
_WORD = re.compile(rb"[A-Za-z_][\w-]{0,60}(?:\.(?:crt|key))?")
_MOST_KEYS = 500

Files = dict[str, bytes]
Renderer = Callable[[str, Files], list[Object]]
"""Renders the chart at a path among some files. Raises RenderError."""


def unstable_among(manifests: list[Manifest], chart: str, archived: Files, render: Renderer) -> list[Unstable]:
    """Empty if the second render fails, as that shows nothing."""
    try:
        files = unpacked(archived)
        chart = "/" + next(iter(files)).split("/")[1] if chart in archived else chart
        found = _by_chance(manifests, chart, files, render)
        return found or _by_lookup(manifests, chart, files, render)
    except RenderError:
        return []


def _by_chance(manifests: list[Manifest], chart: str, files: Files, render: Renderer) -> list[Unstable]:
    templates = {path: text for path, text in files.items() if "/templates/" in path or path.endswith("/values.yaml")}
    if not any(helm_actions.calls(text, name) for text in templates.values() for name in (_CHANCE, _NOW)):
        return []
    earlier = {path: helm_actions.with_calls_replaced(text, _NOW, _LONG_AGO) for path, text in templates.items()}
    # One more file makes it another job, whose result the cache does not have.
    return list(_compared(manifests, render(chart, files | earlier | {"/again": b""}), False))


def _by_lookup(manifests: list[Manifest], chart: str, files: Files, render: Renderer) -> list[Unstable]:
    """Under Argo CD, `lookup` finds nothing. Here it finds an object with whatever key the template names."""
    own = (path for path in files if path.startswith(f"{chart}/templates/") and "NOTES" not in path)
    finding = {}
    for path in (path for path in own if helm_actions.calls(files[path], _LOOKUP)):
        keys = sorted(set(_WORD.findall(files[path])))[:_MOST_KEYS]
        fields = b"(dict %s)" % b" ".join(b'"%s" "Zm91bmQ="' % key for key in keys)
        # The four arguments of the call become two more pairs.
        call = b'dict "data" %s "spec" %s "status" %s "metadata" (dict "name" "found") "items" (list)' % (3 * (fields,))
        finding[path] = helm_actions.with_calls_replaced(files[path], _LOOKUP, call)
    return list(_compared(manifests, render(chart, files | finding), True)) if finding else []


def _compared(manifests: list[Manifest], others: list[Object], is_by_lookup: bool) -> Iterator[Unstable]:
    """An object that only one render has is left out: Argo CD gets or lacks it every time."""
    if [manifest.kind for manifest in manifests] != [other["kind"] for other in others]:
        by_name = {(other["kind"], string(other, "metadata", "name")): other for other in others}
        others = [by_name.get((manifest.kind, manifest.name), manifest.obj) for manifest in manifests]
    for manifest, other in zip(manifests, others, strict=True):
        if paths := list(differing_paths(manifest.obj, other)):
            yield Unstable(manifest, paths, is_by_lookup)
