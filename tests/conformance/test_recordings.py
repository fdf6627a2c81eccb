"""Every recorded row, reproduced."""

import json
import os
import random
import re
from functools import cache

import pytest
from compare_admission import mutant, verdicts
from schema_oracle import violations
from support import DATA, documents, needs_data, rows

import karplint
from karplint.karpenter import providers
from karplint.karpenter.releases import parse_release
from karplint.karpenter.schemas import schema_for
from karplint.kube.objects import clone, dig, walk
from karplint.kube.structural import Pruned
from karplint.kube.yaml.faults import FlawKind
from karplint.kube.yaml.reader import read_documents, read_one
from karplint.system.errors import ReadError

pytestmark = needs_data


def without_empty_objects(value):
    if isinstance(value, list):
        return [without_empty_objects(item) for item in value]
    if isinstance(value, dict):
        children = {key: without_empty_objects(child) for key, child in value.items()}
        return {key: child for key, child in children.items() if child != {}}
    return value


def test_scalars_resolve_as_in_kubectl():
    for row in rows("yaml-scalars.jsonl"):
        value = read_one(f"key: {row['yaml']}")["key"]
        assert (value, type(value)) == (row["json"], type(row["json"])), row


def as_kubectl_reads(text):
    try:
        documents = read_documents(text)
    except ReadError:
        return None
    is_refused = any(flaw.kind is not FlawKind.REPEATED_KEY for document in documents for flaw in document.flaws)
    return None if is_refused else [document.data for document in documents if document.data is not None]


def test_syntax_is_read_as_in_kubectl():
    differing = [
        row["id"] for row in rows("yaml-syntax.jsonl") if as_kubectl_reads(row["yaml"]) != row.get("documents")
    ]
    # libyaml's releases differ on a tag that a comma follows.
    assert [name for name in differing if not name.startswith("suite-")] == []
    assert len(differing) <= 2, differing


def test_conversion():
    for row in rows("conversion/*.jsonl"):
        if "error" in row:
            with pytest.raises(karplint.ConversionError):
                karplint.convert(row["input"], row["to"], row["karpenter"])
        else:
            converted = karplint.convert(row["input"], row["to"], row["karpenter"])
            assert without_empty_objects(converted) == without_empty_objects(row["output"]), row["id"]


def test_reapply():
    for row in rows("reapply/*.jsonl"):
        for recorded in (row["client_side"], row["server_side"]):
            if recorded["read_back"] is None:
                with pytest.raises(karplint.ConversionError):
                    karplint.reapply(row["input"], row["karpenter"])
            else:
                result = karplint.reapply(row["input"], row["karpenter"])
                assert result.read_back == recorded["read_back"], row["id"]
                assert result.idempotent == (recorded["generations"] == [1, 1, 1]), row["id"]


def assert_is_recorded(result, row):
    assert result.accepted == row["accepted"], (row["id"], result.errors, row.get("errors"))
    assert result.unknown_fields == sorted(row["unknown_fields"]), row["id"]
    if row["accepted"]:
        assert (result.stored.get("spec"), result.unchecked) == (row["stored_spec"], []), row["id"]


@cache
def crd_at(path):
    return documents(DATA / path)[0]


def test_admission():
    for row in rows("admission/*.jsonl"):
        assert_is_recorded(karplint.admit(row["input"], row["karpenter"]), row)


def test_admission_by_the_released_crds():
    files = json.loads((DATA / "crds/index.json").read_text())
    for row in rows("admission/*.jsonl"):
        [file] = [file for file in files[row["karpenter"]] if row["input"]["kind"].lower() in file]
        assert_is_recorded(karplint.admit(row["input"], row["karpenter"], crd=crd_at(f"crds/{file}")), row)


def test_admission_by_the_crds_of_other_providers_and_releases():
    recorded, without_a_crd = rows("other-admission/*.jsonl"), 0
    for row in recorded:
        assert_is_recorded(karplint.admit(row["input"], row["karpenter"], crd=crd_at(f"other-crds/{row['crd']}")), row)
        if row["crd"].startswith("azure") and re.search('karpenter.azure.com"|AKSNodeClass', json.dumps(row["input"])):
            assert_is_recorded(karplint.admit(row["input"], row["karpenter"]), row)
            without_a_crd += 1
    assert len(recorded) >= 840
    assert without_a_crd >= 590


def test_azures_own_schemas_agree_with_the_crds_of_every_release():
    files, dice = json.loads((DATA / "other-crds/index.json").read_text()), random.Random(0)
    releases = [name.removeprefix("azure-") for name in files if name.startswith("azure-")]
    assert set(releases) <= set(map(str, providers.AZURE.releases))
    for release in releases:
        for crd in (crd_at(f"other-crds/{file}") for file in files[f"azure-{release}"]):
            for version in crd["spec"]["versions"] * int(os.environ.get("KARPLINT_SEEDS", "12")):
                found = verdicts(obj := mutant(crd, version, dice), crd, release).values()
                assert len({one.accepted and json.dumps(one.stored, sort_keys=True) for one in found}) == 1, (
                    release,
                    obj,
                )


def test_drift():
    for row in rows("drift/*.jsonl"):
        assert karplint.hash_changes(row["before"], row["after"], row["karpenter"]) == row["hash_changes"], row["id"]


def test_the_schema_keywords_agree_with_jsonschema():
    dice, faults = random.Random(0), 0
    surprises = [None, True, -1, 101, 2**63, 1.5, "", "x" * 300, "2024-02-30T00:00:00Z", [], ["a", "a"], {}, {"a": 1}]
    for row in rows("admission/*.jsonl"):
        obj, release = row["input"], parse_release(row["karpenter"])
        schema = schema_for(obj["kind"], obj["apiVersion"].partition("/")[2], release)
        damaged = clone(obj)
        *parents, last = dice.choice([path for path, _ in walk(obj) if path])
        dig(damaged, *parents)[last] = dice.choice(surprises)
        for pruned in [Pruned(obj, schema), Pruned(damaged, schema)] if dice.random() < 0.3 else ():
            faults += len(pruned.violations)
            assert sorted(pruned.violations, key=str) == sorted(violations(pruned.value, schema), key=str), row["id"]
    assert faults > 300
