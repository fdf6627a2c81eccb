"""After an edit, the server reuses what it can. It must find what a new `check` of the saved files finds."""

import os
import random
from pathlib import Path

import pytest
from layouts import FOLDERS, random_file, write_a_random_repository
from support import needs, node_class, pool, report, write

from karplint.cli.editor.project import Home, Project
from karplint.kube.yaml.writer import stream
from karplint.loading import resurvey

SMALL_EDITS = [
    ("amd64", "arm64"),
    ("amd64", "amd46"),
    ("name: default", "name: gpu"),
    ("name: general", "name: batch"),
    ("team: a", "team: b"),
    ("maxPods: 5", "maxPods: -1"),
    ("replicas: 2", "replicas: 5"),
    ("1.8.2", "0.37.8"),
    ("https://one", "https://two"),
    ("kind: NodePool", "kind: NodePol"),
    ("apiVersion", "# karplint: ignore[schema/invalid]\napiVersion"),
    ("spec:", "spec: ["),
]


def edited(text, dice):
    possible = [(old, new) for pair in SMALL_EDITS for old, new in (pair, pair[::-1]) if old in text]
    if possible and dice.random() < 0.85:
        return text.replace(*dice.choice(possible), 1)
    content = random_file(dice, FOLDERS)
    return content if isinstance(content, str) else stream(content if isinstance(content, list) else [content])


def project_of(path):
    return Project(Home.of(path), lambda _progress: None)


def shown(project, texts):
    return [(one.file, one.line, one.rule, one.message) for one in project.check(texts).shown]


@pytest.fixture
def reuses(monkeypatch):
    """For each edit so far, whether the last survey was brought up to date."""
    seen, after_edit = [], resurvey.after_edit
    monkeypatch.setattr(resurvey, "after_edit", lambda *given: seen.append(after_edit(*given)) or seen[-1])
    return seen


@needs("kustomize")
@pytest.mark.parametrize("seed", range(int(os.environ.get("KARPLINT_SEEDS", 6))))
def test_the_editor_equals_check_after_random_edits(repo, seed):
    write_a_random_repository(seed)
    dice = random.Random(seed)
    name = str(dice.choice(sorted(Path().rglob("[0-9].yaml"))))
    path, text = os.path.abspath(name), Path(name).read_text()
    project, answers = project_of(path), []
    project.check({path: text})
    for _ in range(5):
        text = edited(text, dice)
        answers.append((text, shown(project, {path: text})))
    project.close()
    for text, answer in answers:
        write({name: text})
        found = [(one["file"], one["line"], one["rule"], one["message"]) for one in report("--verbose")["findings"]]
        assert [one for one in answer if one[0] == name] == [one for one in found if one[0] == name], text
        assert set(answer) <= set(found), text


def test_only_an_edit_that_leaves_the_clusters_alone_is_taken_in_place(repo, reuses):
    write({"nodes.yaml": [pool(), node_class()]})
    path = os.path.abspath("nodes.yaml")
    project = project_of(path)
    others = [pool(f"pool-{index}") for index in range(20)]
    for objects in ([pool(), node_class()], [pool(weight=0), node_class()], [pool()]):
        project.check({path: stream([*objects, *others])})
    assert [bool(survey) for survey in reuses] == [True, False]
