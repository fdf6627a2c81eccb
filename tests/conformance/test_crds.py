"""Our schemas against the CRDs of every release."""

import json
import random
import re
from functools import cache

import pytest
from support import DATA, documents, needs_data

from karplint.karpenter import labels, releases
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_for
from karplint.kube.keywords import go_pattern
from karplint.kube.objects import dig

pytestmark = needs_data

BOUNDS = ("default", "minimum", "maximum", "minItems", "maxItems", "maxProperties")
PIECES = [
    *"0159-+._/%@ \nhmsdeEkKaZ",
    *("10", "18", "58", "64", "100", "59000", "64000", "000000", "Gi", "G", "Ti", "T", "Mi", "0s", "Never", "* *"),
    *("ami-", "sg-", "subnet-", "cr-", "pg-", "@daily", "a.b/"),
]
_random = random.Random(1)
SAMPLES = ["", *PIECES, *(a + b for a in PIECES for b in PIECES)]
SAMPLES += ["".join(_random.choices(PIECES, k=_random.randint(3, 7))) for _ in range(20000)]


@cache
def released(file):
    return documents(DATA / "crds" / file)[0]


def versions_of(release):
    for file in json.loads((DATA / "crds/index.json").read_text())[str(release)]:
        spec = released(file)["spec"]
        for version in spec["versions"]:
            if spec["group"].startswith("karpenter."):
                yield spec["group"], spec["names"]["kind"], version


@cache
def accepted_samples(*patterns):
    return [all(go_pattern(pattern).search(sample) for pattern in patterns) for sample in SAMPLES]


def compare(ours, theirs, where):
    assert ours["type"] == theirs.get("type", ["integer", "string"]), where
    assert {key: ours.get(key) for key in BOUNDS} == {key: theirs.get(key) for key in BOUNDS}, where
    for key in ("enum", "required"):
        assert sorted(ours.get(key, [])) == sorted(theirs.get(key, [])), where
    assert ours.get("uniqueItems", False) == (theirs.get("x-kubernetes-list-type") == "set"), where
    if "string" in ours["type"]:
        for key in ("minLength", "maxLength", "format"):
            assert ours.get(key) == theirs.get(key), where
        # Where a CRD has two patterns, the first is covered by the rule is-quantity.
        pattern = dig(theirs, "allOf", 1, "pattern") or theirs.get("pattern", "")
        assert accepted_samples(ours.get("pattern", "")) == accepted_samples(pattern), where
    if any("oldSelf" not in rule["rule"] for rule in theirs.get("x-kubernetes-validations", [])):
        assert "x-rules" in ours or "x-rules" in ours["items"], where
    assert sorted(ours.get("properties", [])) == sorted(theirs.get("properties", [])), where
    for name, field in ours.get("properties", {}).items():
        if not field.get("x-opaque"):
            compare(field, theirs["properties"][name], f"{where}.{name}")
    for key in ("items", "additionalProperties"):
        assert (key in ours) == (key in theirs), where
        if key in ours:
            compare(ours[key], theirs[key], f"{where}[]")


def test_every_release_is_known():
    assert sorted(map(str, releases.KNOWN)) == sorted(json.loads((DATA / "crds/index.json").read_text()))


@pytest.mark.parametrize("line", releases.LINES)
def test_schemas_match_the_released_crds(line):
    for release in releases.Span(line).releases():
        served = {(group, kind, version["name"]) for group, kind, version in versions_of(release)}
        assert served == {api for api, span in releases.SERVED.items() if release in span}
        for _, kind, version in versions_of(release):
            if kind not in KINDS_WITH_SCHEMAS:
                continue
            theirs = version["schema"]["openAPIV3Schema"]
            compare(schema_for(kind, version["name"], release), theirs, f"{release} {kind} {version['name']}")
            if kind != "NodeOverlay":
                assert version["storage"] == (version["name"] == releases.stored_version(release))
            if kind != "EC2NodeClass":
                rules = " ".join(re.findall(r'"rule": "((?:[^"\\]|\\.)*)"', json.dumps(theirs)))
                named = set(re.findall(r"karpenter\.k8s\.aws/[\w-]+", rules))
                assert named == labels.aws_labels(kind, version["name"], release), (release, kind)
                assert ("kops.k8s.io" in rules) == (release in releases.RESTRICTS_KUBERNETES_LABELS)
