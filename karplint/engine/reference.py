"""`explain` and the rule reference, made from the rule files."""

import textwrap
from collections.abc import Iterator

from karplint.engine import rules
from karplint.engine.examples import example_of
from karplint.engine.rules import Rule
from karplint.kube import mapping
from karplint.loading import snapshots
from karplint.loading.config.request import Request
from karplint.loading.survey import load_config
from karplint.sources.session import Session
from karplint.sources.workspace import Workspace

_PARTS = {"base": "before the change", "live": "in the cluster", "manifests": "in Git"}


def rules_here(folders: tuple[str, ...]) -> dict[str, Rule]:
    """With those that the working directory's configuration adds."""
    request, session = Request(rule_folders=folders), Session()
    snapshot = snapshots.current(request, [], session)
    config = load_config(request, [], snapshot, session)
    return rules.load(dict.fromkeys([*config.rule_folders, *folders], Workspace(session, snapshot, config.folder)))


def explanation(rule: Rule) -> Iterator[str]:
    help = rule.help
    yield from (f"{rule.id} ({rule.severity}): {help.summary}", "")
    for paragraph in filter(None, (help.why, _needs(rule), f"Fix: {help.fix}.")):
        yield from (*textwrap.wrap(paragraph, 100, break_long_words=False, break_on_hyphens=False), "")
    for name in ("bad", "good"):
        yield from (f"{name.title()}:", *(f"    {line}".rstrip() for line in _example(rule, name)), "")
    yield from (f"See {url}" for url in help.references)


def as_markdown(listed: list[Rule]) -> str:
    lines = ["# Rules", "", "<!-- Made by `karplint rules --format markdown`; edit the files in rules/. -->", ""]
    lines += [
        "`karplint explain RULE` adds a bad and a good example. "
        "An error that rests on an assumption is reported as a warning.",
        "",
    ]
    lines += ["| Rule | Severity | Finds |", "|---|---|---|"]
    lines += [
        f"| [{rule.id}](#{rule.id.replace('/', '')}) | {rule.severity} | {rule.help.summary} |" for rule in listed
    ]
    for rule in listed:
        help = rule.help
        lines += [
            "",
            f"## {rule.id}",
            "",
            " ".join(filter(None, (help.why, _needs(rule)))),
            "",
            f"**Fix:** {help.fix}.",
        ]
        lines += ["", *(f"- <{url}>" for url in help.references)] if help.references else []
    return "\n".join(lines) + "\n"


def _needs(rule: Rule) -> str:
    return f"It needs {' or '.join(f'--{name}' for name in rule.needs)}." if rule.needs else ""


def _example(rule: Rule, name: str) -> Iterator[str]:
    example = example_of(rule, name)
    versions = [f"--{key} {value}" for key, value in example.items() if key.endswith("-version")]
    yield from [f"# with {' '.join(versions)}"] if versions else ()
    yield from [f"# in the cluster {example['cluster']}"] if "cluster" in example else ()
    parts = {title: example[key] for key, title in _PARTS.items() if type(example.get(key)) is str}
    parts |= {f"{name}, in the base": text for name, text in mapping(example, "base").items()} | example.get(
        "files", {}
    )
    for title, text in parts.items():
        yield from [f"# {title}"] if len(parts) > 1 or "files" in example else ()
        yield from text.splitlines()
