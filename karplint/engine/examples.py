"""Runs a rule's bad and good examples."""

import os
from collections.abc import Iterator
from typing import Any

from karplint.engine.pipeline import check
from karplint.engine.rules import Rule
from karplint.kube import Object
from karplint.kube.yaml.writer import stream
from karplint.loading.config.config import FILE_NAMES
from karplint.loading.config.request import Request
from karplint.report.findings import Finding
from karplint.sources.session import Session
from karplint.system import is_within
from karplint.system.scratch import folder as scratch_folder

_EVERYTHING = {"paths": ["*"]}


def example_of(rule: Rule, name: str) -> Object:
    """An example in its long form, with the settings that both examples share."""
    file = rule.whole_file()
    examples = file.data["examples"]
    own: Any = examples[name]
    versions = {key: file.as_written(("examples", key)) for key in examples if key.endswith("-version")}
    own = (
        {"manifests": own}
        if type(own) is str
        else own | {key: file.as_written(("examples", name, key)) for key in own if key.endswith("-version")}
    )
    return {key: value for key, value in examples.items() if key not in ("bad", "good")} | versions | own


def failures(rule: Rule, rule_folder: str | None = None) -> Iterator[str]:
    """Each names the example's file and line."""
    for name in ("bad", "good"):
        findings = _run(rule, example_of(rule, name), rule_folder)
        where = rule.whole_file().locate(("examples", name))
        broken = [finding for finding in findings if finding.rule != rule.id]
        if broken:
            yield f"{where}: the {name} example of {rule.id} cannot be checked: {broken[0].message}"
        elif bool(findings) != (name == "bad"):
            yield f"{where}: {rule.id} {'fires' if findings else 'does not fire'} on its {name} example"


def _run(rule: Rule, example: Object, rule_folder: str | None) -> list[Finding]:
    with Session() as session, scratch_folder() as scratch:
        repository = os.path.join(scratch, "repository")
        os.makedirs(os.path.join(repository, ".git"))
        files = {os.path.join(repository, name): text for name, text in example.get("files", {}).items()}
        files |= {os.path.join(repository, "manifests.yaml"): example.get("manifests", "")}
        if "cluster" in example:
            if any(name in example.get("files", {}) for name in FILE_NAMES):
                raise rule.file.error(("examples",), "an example with a configuration names its cluster there")
            files[os.path.join(repository, FILE_NAMES[0])] = stream([{"clusters": {example["cluster"]: _EVERYTHING}}])
        states = {
            state: os.path.join(scratch, state, "manifests.yaml") for state in ("base", "live") if state in example
        }
        if type(example.get("base")) is dict:
            states["base"] = os.path.join(scratch, "base")
            files |= {os.path.join(states["base"], name): text for name, text in example["base"].items()}
        files |= {path: example[state] for state, path in states.items() if type(example[state]) is str}
        for path, text in files.items():
            if not is_within(os.path.normpath(path), scratch):
                raise rule.file.error(("examples",), "an example's files must have relative names")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        request = Request(
            (repository,),
            karpenter_version=example.get("karpenter-version"),
            kubernetes_version=example.get("kubernetes-version"),
            base=states.get("base"),
            live=states.get("live"),
            rule_folders=tuple(filter(None, [rule_folder])),
            select=(rule.id, *example.get("select", ())),
        )
        return check(request, session).findings
