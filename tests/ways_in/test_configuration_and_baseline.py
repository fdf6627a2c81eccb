"""Configuration, suppressions, baselines and custom rules."""

import json
from pathlib import Path

import jsonschema
import pytest
from support import (
    PROJECT,
    application,
    commit,
    findings,
    fired,
    folder_source,
    needs,
    node_class,
    pool,
    remote_chart,
    report,
    run,
    write,
)

from karplint.kube.yaml.writer import stream
from karplint.loading.config.own_file import load_schema

BAD = stream([pool(weight=0)])
RULE = 'id: team/a\nseverity: error\nsummary: Wrong.\nfix: mend it\ncondition: {}\nexamples: {{bad: "", good: ""}}\n'


@pytest.mark.parametrize("name", ["baseline", "config", "report", "rule", "sidecar"])
def test_the_published_schemas_are_valid(name):
    jsonschema.Draft202012Validator.check_schema(load_schema(name))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", ["error", "error"]),
        ("\ufeffignore:\r\n  # - schema\r\n", ["error", "error"]),
        ("ignore: [schema]", []),
        ("select: [budget]", []),
        ("severities: {schema: info, schema/invalid: warning}", ["warning", "warning"]),
        ("excludes: [more/]", ["error"]),
        ("per-path-ignores: {'./more/*.yaml': [schema/invalid]}", ["error"]),
    ],
)
def test_settings(repo, config, expected):
    write({".karplint.yaml": config, "a.yaml": BAD, "more/a.yaml": BAD})
    assert [each["severity"] for each in findings()] == expected


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("# one\nexclude: [a]", ".karplint.yaml:2: unknown key 'exclude'; did you mean excludes?"),
        (
            "ignore:\n  - schema/invalld",
            ".karplint.yaml:2: there is no rule or family 'schema/invalld'; did you mean schema/invalid?",
        ),
        ("severities:\n  schema: fatal", ".karplint.yaml:2: severities.schema must be one of error, warning, info"),
        ("clusters:\n  a:\n    karpenter-version: new", ".karplint.yaml:3: 'new' is not a Karpenter version"),
        ("select: [a\n", ".karplint.yaml:2: "),
        ("- a", "the file must be a mapping"),
    ],
)
def test_a_wrong_configuration_names_its_line(repo, config, words):
    write({".karplint.yaml": config})
    result = run("check")
    assert result.exit_code == 2
    assert words in result.stderr


COMMENT = "# karplint: ignore[schema/invalid] known"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("weight: 0", f"weight: 0  {COMMENT}", []),
        ("  weight: 0", f"  {COMMENT}\n  # more\n  weight: 0", []),
        ("\nspec:", f"\nspec: {COMMENT}", []),
        ("---", f"{COMMENT}\n---", []),
        ("name: general", "name: general\n  annotations: {karplint/ignore: 'schema'}", []),
        ("  template:", f"  template: {COMMENT}", ["input/unused-suppression", "schema/invalid"]),
        ("weight: 0", "weight: 0 # karplint: ignore[budget]", ["schema/invalid", "input/unused-suppression"]),
        ("weight: 0", "weight: 0 # karplint: ignore", ["schema/invalid", "input/unused-suppression"]),
        ("weight: 0", "weight: 1 # karplint: ignore[drift/pool-deleted, upgrade/unsafe-path]", []),
        (
            "name: general",
            "name: general\n  annotations: {karplint/ignore: kubelet/shadowed}",
            ["input/unused-suppression", "schema/invalid"],
        ),
        ("name: general", f"name: general\n  annotations:\n    a: |\n      {COMMENT}", ["schema/invalid"]),
    ],
)
def test_suppressions(repo, old, new, expected):
    write({"a.yaml": BAD.replace(old, new, 1)})
    assert fired() == expected


def test_a_comment_stays_in_its_document(repo):
    write({"a.yaml": f"{COMMENT}\n{BAD}{BAD.replace('general', 'other')}"})
    assert [each["name"] for each in findings()] == ["other"]
    assert report()["summary"]["suppressed"] == 1


def test_an_applications_annotation_covers_its_remote_chart(repo):
    app = application("karpenter", remote_chart("0.37.4"))
    app["metadata"]["annotations"] = {"karplint/ignore": "ownership/webhook-leak"}
    write({"app.yaml": app})
    assert report()["findings"] == []


def test_a_baseline_survives_moved_lines_and_hides_nothing_new(repo):
    write({"a.yaml": BAD})
    assert run("check", "--write-baseline", "known.json").exit_code == 0
    write({"a.yaml": stream([node_class(), pool("other", weight=0)]) + "# moved\n" + BAD})
    assert [each["name"] for each in findings("--baseline", "known.json")] == ["other"]
    assert len(findings()) == 2
    run("check", "--write-baseline", ".")
    assert (findings(), report()["summary"]["baselined"]) == ([], 2)


def test_a_baseline_accepts_no_unread_file(repo):
    write({"a.yaml": BAD + "broken: [\n", "b.sh": BAD})
    assert run("check", "--write-baseline").stderr.count("not accepted") == 2
    assert fired() == ["input/syntax", "input/unread-pool"]
    entries = [{"fingerprint": finding["fingerprint"]} for finding in findings()]
    write({".karplint-baseline.json": json.dumps({"version": 1, "findings": entries})})
    assert fired() == ["input/syntax", "input/unread-pool"]


def test_a_fault_accepted_in_one_cluster_is_new_in_another(repo):
    write({"nodes/a.yaml": BAD, "apps/staging.yaml": application("a", folder_source("nodes"), "https://staging")})
    commit()
    run("check", "--write-baseline")
    assert fired() == fired("nodes") == []
    write({"apps/prod.yaml": application("b", folder_source("nodes"), "https://prod")})
    assert [each["clusters"] for each in findings()] == [["https://prod"]]
    assert fired("--cluster", "https://staging") == []


def test_a_baseline_survives_a_new_name_for_a_cluster_of_folders(repo):
    write({"nodes/a.yaml": BAD, "apps/a.yaml": application("a", folder_source("nodes"))})
    run("check", "--write-baseline")
    write({"more/b.yaml": application("b", remote_chart("1.14.1"))})
    assert fired() == []


@needs("helm")
@pytest.mark.parametrize(("version", "cluster"), [(1, {}), (2, {"cluster": ""})])
def test_a_baseline_that_names_the_template_still_accepts_the_value(repo, version, cluster):
    template = "{{- $p := .Values.pool }}\n" + BAD.replace("weight: 0", "weight: {{ $p.rank }}")
    write(
        {
            "Chart.yaml": "apiVersion: v2\nname: a\nversion: 0.1.0\n",
            "values.yaml": "pool: {rank: 0}",
            "templates/a.yaml": template,
        }
    )
    assert [each["file"] for each in findings()] == ["values.yaml"]
    entry = {"file": "templates/a.yaml", "fingerprint": "008340e15a1514cd660691216d4758b1", **cluster}
    write({".karplint-baseline.json": json.dumps({"version": version, "findings": [entry]})})
    assert fired() == []


@pytest.mark.parametrize(
    ("ignored", "selected", "fires"),
    [("schema", "schema/invalid", True), ("'*'", "schema", True), ("schema/invalid", "schema", False)],
)
def test_select_outranks_a_wider_ignore(repo, ignored, selected, fires):
    write({"a.yaml": BAD, ".karplint.yaml": f"ignore: [{ignored}]"})
    assert fired("--select", selected) == ["schema/invalid"] * fires


def test_a_configuration_may_use_yaml_that_kubectl_refuses(repo):
    write({"a.yaml": BAD, ".karplint.yaml": "%YAML 1.1\n--- {ignore: [schema]}\n"})
    assert report()["findings"] == []


def test_a_baseline_of_version_1_keeps_working(repo):
    write(
        {
            "a.yaml": BAD,
            "known.json": '{"version": 1, "findings": [{"fingerprint": "a5a9e98af4bcb6917953c74329601b2d"}]}',
        }
    )
    assert fired("--baseline", "known.json") == []


def test_a_baseline_never_overwrites_a_manifest_and_a_newer_one_is_refused(repo):
    write({"a.yaml": BAD, "newer.json": '{"version": 3, "findings": []}'})
    assert run("check", "--write-baseline", "a.yaml").exit_code == 2
    assert Path("a.yaml").read_text() == BAD
    assert "upgrade karplint" in run("check", "--baseline", "newer.json").stderr


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("quantity(spec.limits.memory) > quantity('1000G')", True),
        ("duration(spec.template.spec.expireAfter) > duration('720h')", True),
        ("version(karpenter_version()) < version('1.10')", True),
        ("objects('EC2NodeClass')[?metadata.name == this().spec.template.spec.nodeClassRef.name]", True),
        ("objects('Secret')[?data.key == 'hunter2']", False),
        ("quantity(spec.missing) > `0`", False),
    ],
)
def test_conditions(repo, condition, holds):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"key": "hunter2"}}
    write({"a.yaml": [pool(limits={"memory": "1Ti"}, claim={"expireAfter": "Never"}), node_class(), secret]})
    write({"policy/a.yaml": RULE.format(f">-\n  {condition}") + "select: {kinds: [NodePool]}\n"})
    assert fired("--rules", "policy", "--karpenter-version", "1.9.0") == ["team/a"] * holds


def test_a_rule_can_ask_for_the_cluster_and_the_object_before_the_change(repo):
    def weights(**by_cluster):
        write({f"clusters/{name}/a.yaml": [pool(weight=weight), node_class()] for name, weight in by_cluster.items()})

    condition = "cluster_name() != 'clusters/dev' && spec.weight < previous().spec.weight"
    write({"policy/a.yaml": RULE.format(f">-\n  {condition}"), ".karplint.yaml": "rules: [policy]\n"})
    weights(dev=5, eu=5, us=5)
    commit()
    weights(dev=4, eu=4, us=6, new=1)
    assert [finding["clusters"] for finding in findings("--base=HEAD")] == [["clusters/eu"]]
    assert findings() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RULE.format("spec.[["), "a.yaml:5: the condition is not valid JMESPath"),
        (RULE.format("quantty(a)"), "a.yaml:5: there is no function quantty(); did you mean quantity?"),
        (RULE.format("a").replace("error", "fatal"), "a.yaml:2: severity must be one of"),
        (RULE.format("a") + "check: os.system\n", "a.yaml:7: only built-in rules"),
        (RULE.format("a").replace("team/a", "schema/invalid"), "a.yaml:1: there is already a rule"),
    ],
)
def test_a_broken_rule_names_its_line(repo, text, words):
    write({"policy/a.yaml": text})
    for result in (run("test", "policy"), run("check", "--rules", "policy")):
        assert result.exit_code == 2
        assert words in result.stderr


def test_examples_of_custom_rules_are_run(repo):
    assert run("test", PROJECT / "examples/rules").stdout == "1 of 1 rules pass\n"
    write({"policy/a.yaml": RULE.format("spec.weight")})
    result = run("test", "policy")
    assert result.exit_code == 1
    assert "a.yaml:6: team/a does not fire on its bad example" in result.stdout
