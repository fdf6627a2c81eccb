"""UTF-16 with a byte order mark, as Windows PowerShell saves it, is read wherever the real program reads it."""

import json
from pathlib import Path

import pytest
from change.states import CHART, app, resource
from support import findings, fired, needs, node_class, pool, run, write

from karplint.kube.yaml.writer import stream

FAULTY = stream([pool(), node_class(tags={"café": "é", "team": 1})])


def saved(text, order="le"):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(f"utf-16-{order}")


@pytest.mark.parametrize("order", ["le", "be"])
def test_a_manifest_gives_the_same_findings_and_a_fix_keeps_its_encoding(repo, order):
    write({"a.yaml": FAULTY})
    plain = findings()
    run("check", "--fix")
    mended = Path("a.yaml").read_text()
    write({"a.yaml": saved(FAULTY, order)})
    assert findings() == plain != []
    assert fired("-", input=saved(FAULTY, order)) == [one["rule"] for one in plain]
    run("check", "--fix")
    assert Path("a.yaml").read_bytes() == saved(mended, order)


def test_an_export_and_the_configuration(repo):
    write({"nodes/a.yaml": [pool(), node_class(role="new")], "live.yaml": saved(stream([pool(), node_class()]))})
    plan = json.loads(run("plan", "nodes", "--live=live.yaml", "--format=json").stdout)
    assert plan["summary"]["replaces-all"] == 1
    write({"nodes/a.yaml": FAULTY, ".karplint.yaml": saved("ignore: [schema]\n")})
    assert fired("nodes") == []


@needs("kustomize")
def test_kustomize_reads_only_the_first_document(repo):
    write({"kustomization.yaml": "resources: [a.yaml, b.yaml]\n", "a.yaml": node_class()})
    write({"b.yaml": saved(stream([pool(weight=0)]))})
    assert fired() == ["schema/invalid"]
    write({"b.yaml": saved(stream([pool(), pool("lost")]))})
    [finding] = findings()
    assert (finding["rule"], "only the first document" in finding["message"]) == ("input/syntax", True)
    assert "lost" not in run("render").stdout


@needs("helm")
@pytest.mark.parametrize(
    "files",
    [
        CHART | {"chart/prod.yaml": saved("role: b\n"), "a.yaml": app("chart", helm={"valueFiles": ["prod.yaml"]})},
        {"main.tf": saved(resource("a", pool()))},
    ],
    ids=["helm's values", "Terraform"],
)
def test_where_the_real_program_refuses_it_the_encoding_is_named(repo, files):
    write(files)
    assert ["UTF-16" in one["message"] for one in findings()] == [True]
