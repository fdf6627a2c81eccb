import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from karplint.kube.yaml import outline
from karplint.kube.yaml.reader import read_documents, read_one
from karplint.kube.yaml.writer import stream

TEXTS = st.sampled_from(
    ["yes", "on", "010", "1e3", "12:30", "2024-01-01", "<<", "~", "", "0x1F", "1k", "10%"]
) | st.text(max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.sampled_from([0.5, 1e-7, 1e30]) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=12,
)


@given(VALUES)
def test_written_yaml_reads_back_the_same_in_any_dialect(value):
    text = stream([{"key": value}])
    assert read_one(text) == {"key": value} == YAML(typ="safe", pure=True).load(text)


def test_keys_and_merges_follow_kubectl():
    text = "base: &base {a: 1, b: 1}\nlater: {<<: *base, a: 2}\nearlier: {a: 2, <<: *base}\non: 1\n"
    [document] = read_documents(text)
    assert document.data == {
        "base": {"a": 1, "b": 1},
        "later": {"a": 2, "b": 1},
        "earlier": {"a": 1, "b": 1},
        "true": 1,
    }
    assert document.flaws == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{a: b:, c: [d:], e: 'f:,'}", {"a": "b:", "c": ["d:"], "e": "f:,"}),
        ("a: \"it\\'s \\\\'\"\nb: it\\'s", {"a": "it's \\'", "b": "it\\'s"}),
        ("---#comment\na: |\n  b", {"a": "b\n"}),
        ("a: \U0010fff0\nb: 'c:,'", {"a": "\U0010fff0", "b": "c:,"}),
    ],
)
def test_what_kubectl_reads_and_libyaml_does_not(text, expected):
    assert [(document.data, document.flaws) for document in read_documents(text)] == [(expected, ())]


def test_json_streams_and_their_escapes():
    text = json.dumps({"a": "\U0001f600"}, indent="\t") + '\n{"b": 1.0}'
    assert [each.data for each in read_documents(text)] == [{"a": "\U0001f600"}, {"b": 1}]
    assert text[outline.Outline(text).trail(1, ("b",))[-1].start :] == "1.0}"


def test_a_large_text_has_the_same_positions(monkeypatch):
    text = "kind: List\nitems:\n" + "- kind: A\n  metadata: {name: a}\n  spec:\n    key: value\n" * 3
    path = ("items", 2, "spec", "key")
    start = outline.Outline(text).trail(0, path)[-1].start
    monkeypatch.setattr(outline, "_LARGE_TEXT", 10)
    assert outline.Outline(text).trail(0, path)[-1].start == start == text.rindex("value")
