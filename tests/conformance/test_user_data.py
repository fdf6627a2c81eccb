"""What the real Karpenter launched, or refused to launch, for each userData."""

import tomllib

import pytest
from support import needs_data, node_class, report, rows

from karplint.kube.yaml.writer import stream

pytestmark = needs_data

ALIASES = {"Bottlerocket": "bottlerocket@v1.40.0", "AL2023": "al2023@v20250101", "AL2": "al2@v20250101"}
# Launched without an error, but as a type of part that the node cannot use.
WRONG_TYPE_OF_PART = {35, 38, 43, 51, 61, 62, 63, 64, 65, 66, 74}


@pytest.fixture(scope="module")
def judged():
    """Each recorded row, with the findings on it."""
    listed, classes = rows("user-data.jsonl"), []
    for row in listed:
        alias = ALIASES.get(row["family"], f"{row['family'].lower()}@latest")
        ami = {"amiSelectorTerms": [{"alias": alias}]}
        if row["family"] == "Custom":
            ami = {"amiFamily": "Custom", "amiSelectorTerms": [{"id": "ami-1"}]}
        classes.append(node_class(row["id"], userData=row["user_data"], kubelet=row["kubelet"] or None, **ami))
    found = report("-", "--karpenter-version", "1.13.0", input=stream(classes))["findings"]
    return [(row, [finding for finding in found if finding["name"] == row["id"]]) for row in listed]


def with_rule(found, rule):
    return [finding for finding in found if finding["rule"] == rule]


def test_exactly_what_fails_is_an_error(judged):
    refused = {row["id"] for row, _ in judged if "error" in row}
    assert len(refused) == 24
    errors = {row["id"] for row, found in judged if with_rule(found, "nodeclass/user-data")}
    assert errors == refused | {f"user-data-{number}" for number in WRONG_TYPE_OF_PART}


def leaves(table, path=()):
    for key, value in table.items():
        yield from leaves(value, (*path, key)) if type(value) is dict else [((*path, key), value)]


def test_exactly_the_toml_that_lost_a_setting_is_overridden(judged):
    launched = [(row, found) for row, found in judged if row["family"] == "Bottlerocket" and "launched" in row]
    lost = {
        row["id"]
        for row, _ in launched
        if any(leaf not in leaves(tomllib.loads(row["launched"])) for leaf in leaves(tomllib.loads(row["user_data"])))
    }
    assert 5 < len(lost) < len(launched)
    assert {row["id"] for row, found in launched if with_rule(found, "kubelet/overridden")} == lost
