"""Where the template functions of an ApplicationSet differ from helm's."""

import re

from karplint.sources.programs import RenderError

_ONLY_IN_HELM = (
    *("include", "tpl", "required", "lookup", "getHostByName", "fromJsonArray"),
    *("toToml", "fromToml", "toYamlPretty", "mustToYaml"),
)
_NORMALIZED = '(regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-.")'
_DEFAULT_SLUG_LENGTH = "50"
# In these, a key that is missing gives an empty text.
_MAPS_OF_STRINGS = (".metadata.labels", ".metadata.annotations")


def normalize(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def translate(tokens: list[str], definitions: set[str]) -> list[str]:
    """Raises RenderError."""
    translated, remaining = [], tokens[::-1]
    while remaining:
        token = remaining.pop()
        if token in _ONLY_IN_HELM:
            raise RenderError(f"a template fails: Argo CD has no function {token}")
        indexed = remaining[-1] if token == "index" and len(remaining) > 1 else ""
        if indexed.lstrip("$") in _MAPS_OF_STRINGS and remaining[-2] != "(":
            translated += ["(", token, remaining.pop(), remaining.pop(), "|", "default", '""', ")"]
            continue
        if token == "normalize":
            name, body = token, f"{{{{{_NORMALIZED}}}}}"
        elif token == "slugify":
            length = remaining.pop() if remaining and remaining[-1].isdecimal() else _DEFAULT_SLUG_LENGTH
            keeps_words = remaining.pop() if remaining and remaining[-1] in ("true", "false") else "true"
            name, body = f"slugify-{length}-{keeps_words}", _slugify(length, keeps_words == "true")
        else:
            translated.append(token)
            continue
        definitions.add(f'{{{{define "karplint.{name}"}}}}{body}{{{{end}}}}')
        translated += ["include", f'"karplint.{name}"']
    return translated


def _slugify(length: str, keeps_words: bool) -> str:
    text = _NORMALIZED if keeps_words else f"({_NORMALIZED} | trunc {length})"
    steps = [f'$slug := regexReplaceAll "[-.]+" {text} "-" | trimAll "-"']
    if keeps_words:
        steps += [
            f"if and {length} (gt (len $slug) {length})",
            f'$slug = regexReplaceAll "-[^-]*$" (trunc (int (add1 {length})) $slug) "" | trunc {length}',
            "end",
        ]
    return "".join("{{" + step + "}}" for step in [*steps, "$slug"])
