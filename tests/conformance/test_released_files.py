"""The released charts, the public examples and the cases."""

import shutil

import pytest
from support import DATA, budgets, documents, findings, fired, judge, needs_data, pool, rows, run, write

import karplint
from karplint.karpenter import charts, cron, releases
from karplint.kube.objects import dig, walk

pytestmark = needs_data

FIRST_FIXED_PATCH = {"0.32": 99, "0.33": 10, "0.34": 11, "0.35": 10, "0.36": 7, "0.37": 5}
VARIANTS = {
    "default": {"skip_crds": True},
    "webhooks-on": {"skip_crds": True, "values": {"webhook": {"enabled": True}}},
    "webhooks-off": {"skip_crds": True, "values": {"webhook": {"enabled": False}}},
    "with-crds": {},
    "own-namespace-with-crds": {"namespace": "karpenter"},
    "crd-chart": {"chart": "karpenter-crd"},
}


def test_exactly_the_affected_releases_leak():
    files = [*DATA.glob("rendered/*/default.yaml"), *DATA.glob("rendered/*/webhooks-o*.yaml")]
    assert len(files) > 168
    for file in files:
        line, _, patch = file.parent.name.rpartition(".")
        leaks = "kind: MutatingWebhookConfiguration" in file.read_text() and int(patch) < FIRST_FIXED_PATCH[line]
        errors = [each["rule"] for each in findings(file, "--isolated") if each["severity"] == "error"]
        # The values.yaml of 1.8.0 misspells a gate, so its defaults render a FEATURE_GATES that does not parse.
        has_an_empty_gate = file.parent.name == "1.8.0"
        assert errors == ["ownership/webhook-leak"] * leaks + ["install/invalid"] * has_an_empty_gate, file


def test_conversion_webhook_of_released_charts():
    assert fired(DATA / "rendered/1.0.1/own-namespace-with-crds.yaml") == ["conversion/webhook-unreachable"]
    assert fired(DATA / "rendered/1.0.14/with-crds.yaml") == []
    assert fired(DATA / "rendered/1.14.1/own-namespace-with-crds.yaml") == []


def facts(objects):
    for obj in objects:
        name = obj["metadata"]["name"]
        if obj["kind"] == "Service":
            ports = [port["port"] for port in obj["spec"]["ports"] if port["name"] == "https-webhook"]
            yield repr(("Service", name, obj["metadata"]["namespace"], ports))
        elif obj["kind"] == "Job":
            yield name
        elif obj["kind"].endswith("WebhookConfiguration"):
            yield repr((obj["kind"], name, dig(obj, "webhooks", 0, "clientConfig", "service")))
        elif name in charts.CRDS:
            versions = sorted((each["name"], each["storage"]) for each in obj["spec"]["versions"])
            yield repr((name, versions, dig(obj, "spec", "conversion", "webhook", "clientConfig", "service")))


def placement(objects):
    """The chart adds a selector for its own pods to the terms that spread them."""
    pods = [obj["spec"]["template"]["spec"] for obj in objects if obj["kind"] == "Deployment"]
    fields = [
        {key: pod[key] for key in ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")}
        for pod in pods
    ]
    return {(path, value) for path, value in walk(fields) if type(value) in (str, int) and "labelSelector" not in path}


def test_the_chart_model_renders_what_the_charts_do():
    for file in DATA.glob("rendered/*/*.yaml"):
        release = releases.parse_release(file.parent.name)
        install = charts.ChartInstall("karpenter", release, "karpenter", "kube-system", {})._replace(
            **VARIANTS[file.stem]
        )
        assert sorted(facts(charts.render(install))) == sorted(facts(documents(file))), file
        assert placement(charts.render(install)) == placement(documents(file)), file


def test_tekton_gets_its_warning():
    assert fired(DATA / "public/tekton") == ["ownership/knative-webhook"]


def test_the_only_error_in_public_examples_is_the_real_one():
    errors = [each for file in DATA.glob("public/*/*.yaml") for each in findings(file) if each["severity"] == "error"]
    assert [(each["file"].rpartition("public/")[2], each["rule"]) for each in errors] == [
        ("aws-1.14.1/windows-custom-userdata.yaml", "schema/invalid")
    ]


def test_schedules():
    for row in rows("schedules.jsonl"):
        obj = pool(disruption=budgets({"nodes": "5"}, {"nodes": "1", "schedule": row["schedule"], "duration": "1h"}))
        assert [each["rule"] for each in judge([obj], "1.14.1")] == ["budget/invalid-schedule"] * (not row["valid"]), (
            row
        )
        if row["valid"]:
            assert cron.valid_spelling(row["schedule"]) == row["schedule"]


@pytest.mark.parametrize("name", ["0.32.10-v1beta1", "1.0.14-v1", "1.14.1-v1"])
def test_refusals_are_reported_in_plain_words(name):
    listed = rows(f"admission/{name}.jsonl")
    objects = [row["input"] | {"metadata": {"name": f"row-{index}"}} for index, row in enumerate(listed)]
    found = [
        each
        for each in judge(objects, listed[0]["karpenter"])
        if each["rule"] in ("schema/invalid", "budget/invalid-schedule")
    ]
    refused = {each["name"] for each in found if "refuses" in each["message"] + " ".join(each["notes"])}
    assert refused == {f"row-{index}" for index, row in enumerate(listed) if not row["accepted"]}
    assert not [
        each
        for each in found
        if any(sign in each["message"] + each["help"] for sign in ("^(", "[0-9]", "self.", "\\d"))
    ]


def test_fixes_stop_every_recorded_loop(repo):
    looping = [row["input"] for row in rows("reapply/1.0.14.jsonl") if row["client_side"]["generations"] != [1, 1, 1]]
    write({"objects.yaml": looping})
    run("check", "--fix", "--unsafe-fixes", "--karpenter-version", "1.0.14")
    fixed = documents("objects.yaml")
    assert len(fixed) == len(looping) > 50
    assert [each["metadata"]["name"] for each in fixed if not karplint.reapply(each, "1.0.14").idempotent] == []


def test_the_public_examples_migrate(repo):
    shutil.copytree(DATA / "public/aws-0.37.8", "examples", copy_function=shutil.copyfile)
    (repo / "examples").chmod(0o755)
    result = run("migrate", "examples", "--write")
    assert result.exit_code == 1
    assert "EC2NodeClass ubuntu" in result.stdout.partition("Needs a person")[2]
    assert "replace" not in result.stdout
    for file in (repo / "examples").iterdir():
        before, after = (DATA / "public/aws-0.37.8" / file.name).read_text(), file.read_text()
        assert all(line[line.index("#") :] in after for line in before.splitlines() if "#" in line)
        assert (after == before) == file.name.startswith("ubuntu")
        for obj in [] if after == before else documents(file):
            verdict = karplint.admit(obj, "1.14.1")
            assert (verdict.errors, verdict.unknown_fields) == ([], []), file.name
