import os

import pytest

from karplint.edit import files
from karplint.kube.yaml.patches import Put, Remove, Rename
from karplint.kube.yaml.surgery import CannotEdit, apply
from karplint.model.draft import FileChange
from karplint.system.errors import KarplintError


@pytest.mark.parametrize(
    ("before", "patch", "after"),
    [
        ("a:   '1000'  # c\n", Put(("a",), "1k"), "a:   '1k'  # c\n"),
        ("a: &x 8\n", Put(("a",), "8"), 'a: &x "8"\n'),
        ("a: &x 8\nb: *x\n", Put(("b",), "8"), 'a: &x 8\nb: "8"\n'),
        ("a: 0 0 * * 7\n", Put(("a",), "0 0 * * 0"), "a: 0 0 * * 0\n"),
        ("a:\nb: 1\n", Put(("a", "c"), 1), "a:\n  c: 1\nb: 1\n"),
        ("a:\n    b:\n    - 1\n", Put(("c",), {"d": [2]}), "a:\n    b:\n    - 1\nc:\n    d:\n    - 2\n"),
        ("a: |\n  x\n\nb: 1", Put(("c",), 2, after="a"), "a: |\n  x\nc: 2\n\nb: 1"),
        ("a: |\n  x", Put(("c",), 2), "a: |\n  x\nc: 2"),
        ("a: {b: 1}\n", Put(("a", "c"), "d"), "a: {b: 1, c: d}\n"),
        ('{\n  "a": 1\n}', Put(("b",), {"c": "d"}), '{\n  "a": 1,\n  "b": {"c": "d"}\n}'),
        ("a: 1\nb: # one\n  c: '#' # two\nd: 1\n", Remove(("b",)), "a: 1\n# one\n# two\nd: 1\n"),
        ("- a: 1\n  b: 2\n", Remove((0, "a")), "- b: 2\n"),
        ("a:\n  b: 1 # c\n", Remove(("a", "b")), "# c\na: {}\n"),
        ("a: 1\nb: 2", Remove(("b",)), "a: 1"),
        ("x: {a: 1, b: 2, c: 3}", Remove(("x", "b")), "x: {a: 1, c: 3}"),
        ('{"a": 1, "b": 2}', Remove(("b",)), '{"a": 1}'),
        ("'a': 1 # c\n", Rename(("a",), "b"), "'b': 1 # c\n"),
    ],
)
def test_only_the_edit_changes(before, patch, after):
    assert apply(before, patch) == after
    assert apply(before.replace("\n", "\r\n"), patch, "\r\n") == after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "patch", [Put(("a", "k"), 2), Put(("b", "k"), 2), Put(("c", "k"), 2), Remove(("a",)), Remove(("c", "k"))]
)
def test_a_shared_value_is_never_edited(patch):
    with pytest.raises(CannotEdit, match="anchor"):
        apply("a: &x {k: 1}\nb: *x\nc: {<<: *x}\n", patch)


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_all_files_or_none(repo, monkeypatch, failure):
    for name in "ab":
        (repo / name).write_text("old")
    replace = os.replace

    def fail_on_b(source, target):
        with open(source) as file:
            if target.endswith("b") and file.read() == "new":
                raise failure
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_b)
    with pytest.raises((KarplintError, KeyboardInterrupt)):
        files.write_all([FileChange(str(repo / name), name, b"old", b"new") for name in "ab"])
    assert {path.name: path.read_text() for path in repo.iterdir()} == {"a": "old", "b": "old"}


def test_a_file_that_changed_meanwhile_is_left_alone(repo):
    (repo / "a").write_text("theirs")
    with pytest.raises(KarplintError, match="changed while"):
        files.write_all([FileChange(str(repo / "a"), "a", b"old", b"new")])
    assert (repo / "a").read_text() == "theirs"
