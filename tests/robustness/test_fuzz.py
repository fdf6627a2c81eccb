"""A short run of the fuzzer, and what longer runs have found."""

import re
import subprocess
import sys
from itertools import pairwise

import pytest
from support import PROJECT, application, findings, folder_source, needs, node_class, pool, report, write

from karplint.kube.yaml.writer import stream
from karplint.sources.gotemplate import syntax
from karplint.sources.programs import RenderError


def test_a_short_run_finds_no_crash():
    result = subprocess.run([sys.executable, PROJECT / "tools/fuzz.py", "--count=60"], capture_output=True, text=True)
    assert (result.returncode, result.stdout.count("60 texts, 0 faults")) == (0, 10), result.stdout + result.stderr


def test_a_pattern_with_too_many_alternatives_is_refused(repo):
    source = folder_source("nodes", directory={"include": "{a,b}" * 40})
    write({"app.yaml": application("nodes", source), "nodes/a.yaml": [pool(), node_class()]})
    [finding] = findings()
    assert (finding["rule"], "expand to more than" in finding["message"]) == ("input/render-failed", True)


@pytest.mark.parametrize("generator", ["directories", "files"])
def test_a_pattern_of_unclosed_brackets_is_refused(repo, generator):
    template = application("nodes", folder_source("nodes"))
    spec = {"generators": [{"git": {generator: [{"path": "*" + "[" * 50_000}]}}], "template": template}
    write({"set.yaml": template | {"kind": "ApplicationSet", "spec": spec}, "nodes/a.yaml": [pool(), node_class()]})
    [finding] = findings()
    assert (finding["rule"], "longer than 2,000" in finding["message"]) == ("input/render-failed", True)


@pytest.mark.parametrize(
    "comments",
    ["# karplint: ignore[schema]\n" * 20_000, "# karplint: ignore[a, " * 20_000 + "# karplint: ignore[schema]\n"],
    ids=["lines", "one-line"],
)
def test_thousands_of_suppressions_on_one_object(repo, comments):
    write({"a.yaml": comments + stream([pool(weight=0), node_class()]).removeprefix("---\n")})
    assert report("--select=schema")["summary"]["suppressed"] == 1


@pytest.mark.parametrize(
    "toml",
    ["a" + ".b" * 30_000 + " = 1", "[settings" + ".b" * 3000 + "]", "a = " + "{b.c.d = " * 100 + "1" + "}" * 100],
    ids=["key", "table", "inline"],
)
def test_deeply_nested_toml_is_refused(repo, toml):
    write({"a.yaml": [pool(), node_class(amiSelectorTerms=[{"alias": "bottlerocket@v1.50.0"}], userData=toml)]})
    [finding] = findings()
    assert (finding["rule"], "nested too deeply" in finding["message"]) == ("nodeclass/user-data", True)


def test_a_comment_in_a_go_template_must_be_closed():
    assert syntax.parse("a {{- /* b }} */ -}} c") == ["a", "c"]
    with pytest.raises(RenderError, match="not closed"):
        syntax.parse("{{/* note }}" * 20_000)


def test_the_parser_does_not_spend_minutes_on_invalid_hcl(repo):
    write({"main.tf": 'resource "kubectl_manifest" "karpenter" {\n  kind = "NodePool"' + " = find_in_pa" * 100_000})
    [finding] = findings()
    assert (finding["file"], "too long to parse" in finding["message"]) == ("main.tf", True)


@needs("kustomize")
@pytest.mark.parametrize("padding", range(0, 60, 12))
def test_a_long_error_of_a_renderer_names_no_scratch_folder(repo, padding):
    folders = [f"layer-{depth}" + "x" * padding for depth in range(12)]
    write({f"{outer}/kustomization.yaml": {"resources": [f"../{inner}"]} for outer, inner in pairwise(folders)})
    write({"kustomization.yaml": {"resources": ["a.yaml", "b.yaml"]}, "a.yaml": pool(), "b.yaml": pool()}, folders[-1])
    [finding] = findings()
    assert re.search(r"kustomize failed: .* \.\.\.$", finding["message"]) and " '/" not in finding["message"]
