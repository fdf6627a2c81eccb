"""Our schemas against the CRDs of every release."""

import json
import re
from functools import cache

import pytest
from schema_differences import differences
from support import DATA, documents, needs_data

from karplint.karpenter import labels, releases
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_for

pytestmark = needs_data


@cache
def released(file):
    return documents(DATA / "crds" / file)[0]


def versions_of(release):
    for file in json.loads((DATA / "crds/index.json").read_text())[str(release)]:
        spec = released(file)["spec"]
        for version in spec["versions"]:
            if spec["group"].startswith("karpenter."):
                yield spec["group"], spec["names"]["kind"], version


def test_every_recorded_release_is_known():
    """Those that were added later were compared by tools/add_release.py."""
    recorded = set(map(releases.parse_release, json.loads((DATA / "crds/index.json").read_text())))
    last_patches = {release.line: release for release in sorted(recorded)}
    assert recorded == {one for one in releases.KNOWN if one <= last_patches.get(one.line, (0,))}


@pytest.mark.parametrize("line", releases.LINES)
def test_schemas_match_the_released_crds(line):
    recorded = json.loads((DATA / "crds/index.json").read_text())
    for release in (release for release in releases.Span(line).releases() if str(release) in recorded):
        served = {(group, kind, version["name"]) for group, kind, version in versions_of(release)}
        assert served == {api for api, span in releases.SERVED.items() if release in span}
        for _, kind, version in versions_of(release):
            if kind not in KINDS_WITH_SCHEMAS:
                continue
            theirs = version["schema"]["openAPIV3Schema"]
            ours = schema_for(kind, version["name"], release)
            assert list(differences(ours, theirs, f"{release} {kind} {version['name']}")) == []
            if kind != "NodeOverlay":
                assert version["storage"] == (version["name"] == releases.stored_version(release))
            if kind != "EC2NodeClass":
                rules = " ".join(re.findall(r'"rule": "((?:[^"\\]|\\.)*)"', json.dumps(theirs)))
                named = set(re.findall(r"karpenter\.k8s\.aws/[\w-]+", rules))
                assert named == labels.aws_labels(kind, version["name"], release), (release, kind)
                assert ("kops.k8s.io" in rules) == (release in releases.RESTRICTS_KUBERNETES_LABELS)
