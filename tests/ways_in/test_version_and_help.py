"""The version, the help, and what a release is made of."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import PROJECT, commit, controller, documents, fired, node_class, pool, run, write

from karplint import __version__
from karplint.capacity import catalogue
from karplint.karpenter import releases


def test_the_version_says_how_recent_the_knowledge_is():
    first, *rest = run("--version").stdout.splitlines()
    assert first == f"karplint, version {__version__}"
    assert (str(releases.NEWEST) in rest[0], catalogue.built_in().priced in rest[1]) == (True, True)


def test_the_help_lists_each_command_once():
    modules = (PROJECT / "karplint/cli").glob("*.py")
    commands = [module.stem for module in modules if f'("{module.stem}"' in module.read_text()]
    listed = [line.split()[0] for line in run("--help").stdout.splitlines() if line.startswith("  ")]
    assert [listed.count(name) for name in commands] == [1] * 16


@pytest.mark.parametrize("written", [__version__, f"v{__version__}", f"=={__version__}", "1", '">=1.0, <2"', "~=1.0"])
def test_a_required_version_that_is_met(repo, written):
    write({".karplint.yaml": f"required-version: {written}\n", "a.yaml": pool(weight=0)})
    assert fired() == ["schema/invalid"]


@pytest.mark.parametrize("command", ["check", "fit", "clusters", "rules"])
@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("'>=99'\nnew-key: 1", f"this is karplint {__version__}, and the configuration requires >=99"),
        ("0.10", "requires 0.10;"),
        ("newest", "'newest' is not a version or a range"),
        ("''", "'' is not a version or a range"),
        ("[1]", "required-version must be"),
    ],
)
def test_a_required_version_that_is_not(repo, command, written, words):
    write({".karplint.yaml": f"version: 1\nrequired-version: {written}\n"})
    result = run(command)
    assert (result.exit_code, ".karplint.yaml:2: " in result.stderr, words in result.stderr) == (2, True, True)


def test_a_change_may_raise_the_required_version(repo):
    write({".karplint.yaml": "required-version: 0.1\nkarpenter-version: 1.0.14\n", "a.yaml": [pool(), node_class()]})
    commit()
    write({".karplint.yaml": "required-version: 1\nkarpenter-version: 1.1.0\n"})
    assert "1.0.14 -> 1.1.0" in run("plan", "--base=HEAD").stdout


def test_the_image_is_named_for_this_version():
    [values] = documents(PROJECT / "deploy/argocd/values.yaml")
    assert values["repoServer"]["extraContainers"][0]["image"].endswith(f":{__version__}")


def test_the_locked_versions_meet_what_the_project_asks_for():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    wanted = {"runtime": project["project"]["dependencies"], "build": project["build-system"]["requires"]}
    for name, requirements in wanted.items():
        lines = Path(PROJECT, f"deploy/locked/{name}.txt").read_text().splitlines()
        locked = dict(line.split()[0].split("==") for line in lines if line[0].isalpha())
        for requirement in map(Requirement, requirements):
            assert locked[canonicalize_name(requirement.name)] in requirement.specifier


def test_a_rules_example_may_name_its_cluster(repo):
    rule = {"id": "team/a", "severity": "error", "summary": "Wrong.", "fix": "mend it"}
    manifests = Path(PROJECT, "examples/review/before/nodes.yaml").read_text()
    examples = {"manifests": manifests, "cluster": "prod", "bad": {}, "good": {"cluster": "dev"}}
    write({"policy/a.yaml": rule | {"condition": "cluster_name() == 'prod'", "examples": examples}})
    assert run("test", "policy").stdout == "1 of 1 rules pass\n"
    assert "# in the cluster dev" in run("explain", "--rules=policy", "team/a").stdout


def test_standard_input_stands_for_a_file_in_its_cluster(repo):
    write({"nodes.yaml": pool(), "class.yaml": node_class(), "karpenter.yaml": controller("1.14.1")})
    commit()
    saved = Path("nodes.yaml").read_text()
    typed = ("\ufeff" + saved.replace("default", "defualt").replace("\n", "\r\n")).encode()
    for name in ("nodes.yaml", "new.yaml"):
        text = typed.replace(b"general", name[:3].encode())
        result = run("check", "-", f"--stdin-filename={name}", input=text)
        assert f"--> {name}:11:" in result.stdout and "did you mean default?" in result.stdout
    heavier = saved.replace("amd64", "arm64")
    assert "NodePool general: " in run("check", "-", "--stdin-filename=nodes.yaml", "--base=HEAD", input=heavier).stdout
    assert (Path("nodes.yaml").read_text(), fired(), Path("new.yaml").exists()) == (saved, [], False)


@pytest.mark.parametrize(
    ("arguments", "given", "status", "words"),
    [
        (["-"], b"", 2, "a.yaml: nothing was piped in"),
        (["-"], b"kind: NodePool\n\xff", 1, "not UTF-8"),
        (["."], b"a: 1", 2, "names the file that - stands for"),
        (["-", "--fix"], b"a: 1", 2, "neither standard input"),
    ],
)
def test_standard_input_that_cannot_stand_for_a_file(repo, arguments, given, status, words):
    result = run("check", *arguments, "--stdin-filename=a.yaml", input=given)
    assert (result.exit_code, words in result.output) == (status, True), result.output
