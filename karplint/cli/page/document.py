"""Fills a template in. Users' text is escaped, and the page may run only its own style and script."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from karplint.report import escape, verdict, words
from karplint.report.verdict import Statement


def render(template: str, kind: str, statements: Sequence[Statement], notes: Iterable[str], **context: Any) -> str:
    """`kind` says in a few words what the page is about."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape.visible(value) if type(value) is str else value,
    )
    environment.filters |= {
        "counted": words.counted,
        "dollars": words.dollars,
        "percent": lambda share: f"{share * 100:.4g}%",
        "sentence": verdict.sentence,
        "signed": words.signed,
        "upper_first": words.upper_first,
    }
    style, script = (
        files(__package__).joinpath("templates", name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    own = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy), "kind": kind}
    listed = list(dict.fromkeys(map(verdict.sentence, notes)))
    page = environment.get_template(template).render(**own, statements=statements, notes=listed, **context)
    # A terminal or a pipe may have another encoding than the one that the page declares.
    return page.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
