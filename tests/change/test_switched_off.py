"""An edit of a class that a switch leaves off is not called harmless, unless each cluster is shown to leave it off."""

import pytest
from change.states import CHART, app, planned, resource
from support import needs, node_class, pool

from karplint.kube.yaml.writer import stream

pytestmark = needs("helm")


def gpu_class(alias):
    return node_class("gpu", amiSelectorTerms=[{"alias": alias}])


def chart(alias, **more):
    template = "{{- if .Values.gpu }}\n" + stream([pool("gpu", node_class="gpu"), gpu_class(alias)]) + "{{- end }}\n"
    return CHART | {"chart/templates/gpu.yaml": template, "chart/values.yaml": "role: a\ngpu: false\n"} | more


def terraform(alias, **more):
    variables = f'variable "gpu" {{ default = false }}\nvariable "alias" {{ default = "{alias}" }}\n'
    switched = resource("gpu", gpu_class("${var.alias}"), "count = var.gpu ? 1 : 0")
    return {"main.tf": resource("a", pool()) + resource("b", node_class()) + switched, "variables.tf": variables} | more


@pytest.mark.parametrize(("build", "file"), [(chart, "chart/templates/gpu.yaml"), (terraform, "variables.tf")])
def test_the_effect_is_unknown_where_only_the_defaults_are_seen(repo, build, file):
    result = planned(build("al2023@v20250101"), build("al2023@v20250202"))
    assert (result.status, result.files) == (2, {file: "unknown"})


@pytest.mark.parametrize(
    ("build", "installer"), [(chart, {"app.yaml": app("chart")}), (terraform, {"prod.tfvars": "gpu = false\n"})]
)
def test_there_is_no_effect_where_the_installer_leaves_it_off(repo, build, installer):
    result = planned(*(build(alias, **installer) for alias in ("al2023@v20250101", "al2023@v20250202")))
    assert (result.status, result.actions) == (0, {"general": "unchanged"})


def test_an_edit_beside_the_class_is_planned(repo):
    before = terraform("al2023@v20250101")
    result = planned(before, before | {"variables.tf": before["variables.tf"] + 'variable "note" { default = 1 }\n'})
    assert (result.status, result.files) == (0, {"variables.tf": "read"})
