"""Charts that nothing installs, and the line that a finding on a chart points at."""

import pytest
from support import application, findings, fired, folder_source, needs, node_class, pool, report, write

from karplint.kube.yaml.writer import stream

pytestmark = needs("helm")
CHART = "apiVersion: v2\nname: nodes\nversion: 0.1.0\n"
POOL = stream([pool(weight="WEIGHT")]).replace("WEIGHT", "{{ .Values.weight }}")
BAD_POOL = stream([pool(weight=0)])


def chart(template, values="", **files):
    write({"Chart.yaml": CHART, "values.yaml": values, "templates/pool.yaml": template, **files}, "charts/nodes")


def places():
    return [f"{each['file'].removeprefix('charts/nodes/')}:{each['line']}" for each in findings()]


@pytest.mark.parametrize("name", ["values-prod.yaml", "values.prod.yml", "values/prod.yaml", "ci/large-values.yaml"])
def test_a_chart_is_tried_with_each_values_file_beside_it(repo, name):
    chart(POOL, "weight: 101", **{name: "weight: 0", "values-dev.yaml": "weight: 1"})
    assert (places(), report()["summary"]["pools"]) == ([f"{name}:1"], 2)
    assert findings()[0]["notes"] == [f"Nothing here installs this chart, so it was tried with {name}."]


def test_test_values_do_not_stand_in_for_the_defaults(repo):
    chart(POOL, "weight: 0", **{"ci/a-values.yaml": "weight: 1"})
    assert places() == ["values.yaml:1"]


def test_shared_values_go_below_those_of_each_environment(repo):
    chart(POOL, "weight: 0", **{"values-common.yaml": "weight: 5", "values-dev.yaml": "a: 1"})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


def test_a_chart_that_is_installed_is_not_tried(repo):
    chart(POOL, "weight: 1", **{"values-old.yaml": "weight: 0"})
    write({"app.yaml": application("nodes", folder_source("charts/nodes"))})
    assert (fired(), report()["summary"]["pools"]) == ([], 1)


def test_a_catalogue_gives_its_values_and_those_of_each_environment(repo):
    chart("{{ if .Values.on_ }}\n" + POOL + "{{ end }}")
    entry = {"path": "{{.metadata.annotations.base}}charts/nodes", "valuesObject": {"on_": True, "a": "{{.name}}"}}
    write({"addons.yaml": {"nodes": entry}, "default/addons/nodes/values.yaml": "weight: 1"})
    write({"environments/prod/addons/nodes/values.yaml": "weight: 0"})
    assert places() == ["environments/prod/addons/nodes/values.yaml:1"]


@pytest.mark.parametrize(
    ("opening", "values", "stated"),
    [
        ("{{ if .Values.pools.enabled }}", "", "pools.enabled=true"),
        ("{{ if and .Values.a $.Values.b }}", "{a: false, b: false}", "a=true, b=true"),
        ('{{ if (index .Values "my-pools" "enabled") }}', "my-pools: {enabled: false}", "my-pools.enabled=true"),
        ('{{ if eq .Values.scaler "karpenter" }}', "scaler: other", "scaler=karpenter"),
        ("{{ range $name, $p := .Values.pools }}{{ if $p.on_ }}", "pools: {a: {on_: false}}", "pools.a.on_=true"),
        ("{{ with .Values.pools }}{{ if .create }}", "pools: {create: false}", "pools.create=true"),
    ],
)
def test_pools_behind_a_switch_are_turned_on(repo, opening, values, stated):
    chart(f"{opening}\n{BAD_POOL}{'{{ end }}' * opening.count('{{')}", values)
    [finding] = findings()
    assert finding["notes"] == [f"The chart's pools are off by default, and were turned on: {stated}."]


def test_pools_that_an_application_leaves_off_are_a_note(repo):
    chart("{{ if .Values.enabled }}\n" + BAD_POOL + "{{ end }}", **{"templates/a.yaml": application("a", {})})
    write({"app.yaml": application("nodes", folder_source("charts/nodes"))})
    assert [each["severity"] for each in report()["findings"] if each["rule"] == "input/unread-pool"] == ["info"]


def test_pools_that_no_values_give_are_a_warning(repo):
    chart("{{ range .Values.pools }}\n" + BAD_POOL + "{{ end }}", "pools: []")
    assert fired() == ["input/unread-pool"]


SHARED = """\
{{- range $name, $p := .Values.pools }}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: {{ $name }}}
spec:
  limits: {{- toYaml $p.limits | nindent 4 }}
  template:
    metadata:
      labels:
        tier: {{ $p.tier }}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      expireAfter: {{ $p.hours }}h
      requirements:
        - key: kubernetes.io/arch
          operator: In
          values: {{ toJson $p.arch }}
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values:
            {{- range $p.families }}
            - {{ . }}
            {{- end }}
        {{- with $p.types }}
        - key: karpenter.sh/capacity-type
          operator: In
          values: {{ toJson . }}
        {{- end }}
{{- end }}
"""
DEFAULTS = "pools: {a: {limits: {cpu: '9'}, tier: x, hours: 1, arch: [amd64], families: [m6i]}}"


@pytest.mark.parametrize(
    "line",
    ["arch: [arm64]", "families: [m7g]", "families: [m6i, m6ii]", "types: [sopt]", "limits: {cpu: many}", "hours: x1"],
)
def test_a_finding_points_at_the_values_of_its_cluster(repo, line):
    chart(SHARED, DEFAULTS, **{"templates/class.yaml": node_class()})
    write({"prod.yaml": f"pools:\n  a:\n    tier: y1\n    {line}\n"})
    write({"app.yaml": application("nodes", folder_source("charts/nodes", helm={"valueFiles": ["/prod.yaml"]}))})
    assert places() == ["prod.yaml:4"]


def test_quotes_that_a_template_drops_are_for_the_template_to_add(repo):
    chart(SHARED, DEFAULTS.replace("tier: x", "tier: '1'"))
    assert (places(), "| quote" in findings()[0]["help"]) == (["templates/pool.yaml:11"], True)
