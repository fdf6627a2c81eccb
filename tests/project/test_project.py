"""The README is true, and the code keeps to its layers."""

import ast
import re
import shlex
import shutil
import subprocess

import pytest
from support import PROJECT, USER_ENV

README = (PROJECT / "README.md").read_text()
SESSIONS = re.findall(r"```console\n\$ (.*)\n((?:.*\n)*?)```", README)
COMMANDS = [
    line.partition(" #")[0].strip()
    for block in re.findall(r"```sh\n(.*?)```", README, re.S)
    for line in block.splitlines()
]

SHARED_BY_ALL = {"bundled", "errors", "findings", "parallel", "patterns", ""}
LAYERS = [
    "kube",
    "yamlio",
    "karpenter",
    "sources",
    "inventory",
    "report",
    "plan",
    "checks",
    "engine",
    "edit",
    "plugin",
    "cli",
]


@pytest.mark.parametrize(("command", "shown"), SESSIONS)
def test_the_readme_shows_real_output(command, shown):
    result = subprocess.run(shlex.split(command), cwd=PROJECT, env=USER_ENV, capture_output=True, text=True)
    assert result.stdout == shown


@pytest.mark.parametrize("command", [each for each in COMMANDS if each != "tools/test"])
def test_the_readmes_commands_work(command, tmp_path):
    """tools/test is what runs this."""
    shutil.copytree(PROJECT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    result = subprocess.run(
        ["bash", "-c", command], cwd=tmp_path / "copy", env=USER_ENV, capture_output=True, text=True
    )
    assert result.returncode in ((0,) if "venv" in command else (0, 1)), result.stderr
    assert result.stdout


def test_the_readme_has_commands_to_test():
    assert (len(SESSIONS) > 0, "tools/test" in COMMANDS) == (True, True)


def test_links_in_the_docs_lead_somewhere():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_imports_go_one_way():
    for file in (PROJECT / "karplint").glob("*/**/*.py"):
        layer = file.relative_to(PROJECT / "karplint").parts[0]
        nodes = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        names = [
            f"{node.module}.{alias.name}"
            for node in nodes
            for alias in node.names
            if node.module.startswith("karplint")
        ]
        used = {name.split(".")[1] for name in names} - SHARED_BY_ALL - {"__version__"}
        allowed = {"report"} if layer == "report" else set(LAYERS[: LAYERS.index(layer) + 1])
        assert used <= allowed, file
