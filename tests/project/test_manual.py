"""The commands and the links in the README and the manual work."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import PROJECT, USER_ENV, git, run

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
README = (PROJECT / "README.md").read_text()
COMMANDS = [
    line.partition(" #")[0].strip()
    for block in re.findall(r"```sh\n(.*?)```", README, re.S)
    for line in block.splitlines()
]


def shown_commands(page):
    """Each command in a page's console blocks, with the output that the page shows for it."""
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(), re.S)
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if shown_commands(page)], ids=lambda page: page.name)
def test_a_page_shows_real_output(page, repo, monkeypatch):
    shutil.copytree(PROJECT / "examples", "examples")
    git("init", "-q")
    identity = {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    env = USER_ENV | identity | {"GIT_CONFIG_GLOBAL": os.devnull}
    for command, shown in shown_commands(page):
        without_input, _, piped = command.partition(" < ")
        program, *arguments = shlex.split(without_input)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "karplint":
            assert_is_shown(run(*arguments, input=piped and Path(piped).read_text()).stdout, shown)
        else:
            assert_is_shown(subprocess.check_output(["bash", "-c", command], env=env, text=True), shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_has_output_that_is_not_compared(page):
    fences = re.findall(r"^ *```(.*)", page.read_text(), re.M)
    assert set(fences[::2]) <= {"console", "sh", "python", "yaml", "json", "toml", "lua"}


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(PROJECT)
    [code] = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)]
    exec(code)
    verdict, finding, *_ = capsys.readouterr().out.splitlines()
    assert (verdict in README, "ownership/webhook-leak" in finding) == (True, True)


def assert_is_shown(printed, shown):
    """A line of three dots stands for any lines."""
    pattern = "(.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
    assert re.fullmatch(pattern, printed), printed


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
    assert (len(COMMANDS), "tools/test" in COMMANDS) == (2, True)


def test_links_in_the_docs_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], page
