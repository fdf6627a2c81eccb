"""karplint's own files get the verdicts that jsonschema gives them."""

import pytest
from schema_oracle import violations

from karplint.kube.keywords import faults_within
from karplint.loading.config.own_file import load_schema

SURPRISES = [None, True, 0, 1, 2, 1.5, 0.5, "", "x", "error", "a/b", [], ["a"], [1], [{}], {}, {"a": 1}, {"a": "b"}]


def values_for(schema):
    """Each surprise, at each place that the schema describes."""
    yield from SURPRISES
    for key, inner in (schema.get("properties", {}) | {"other": schema.get("additionalProperties")}).items():
        yield from ({key: value} for value in (values_for(inner) if inner else ()))
    yield from ([value] for value in (values_for(schema["items"]) if "items" in schema else ()))


@pytest.mark.parametrize("name", ["config", "baseline", "rule", "sidecar"])
def test_the_verdicts_are_those_of_jsonschema(name):
    schema, refused = load_schema(name), 0
    for value in values_for(schema):
        ours = sorted(map(str, faults_within(value, schema)))
        assert ours == sorted(map(str, violations(value, schema))), value
        refused += bool(ours)
    assert refused > 50
