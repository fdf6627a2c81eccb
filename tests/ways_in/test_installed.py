"""The wheel, the hooks and the action, installed as users install them."""

import shutil
import subprocess
import sys

import pytest
from support import (
    DATA,
    PROJECT,
    USER_ENV,
    application,
    commit,
    documents,
    git,
    needs_data,
    node_class,
    pool,
    remote_chart,
    write,
)

from karplint.kube.yaml.writer import stream

SHIPPED = ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml")
SHIPPED += ("karplint", "rules", "schemas", "deploy")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A repository of what is in the work tree now."""
    folder = tmp_path_factory.mktemp("project")
    for name in SHIPPED:
        if (PROJECT / name).is_dir():
            shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(PROJECT / name, folder)
    commit(folder)
    return folder


def leaking_and_clean():
    if DATA.is_dir():
        return [(DATA / "rendered" / release / "default.yaml").read_text() for release in ("0.37.4", "1.14.1")]
    return [stream([application("karpenter", remote_chart(release))]) for release in ("0.37.4", "1.14.1")]


def call(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **{"env": USER_ENV} | options)


def test_an_installed_karplint_has_its_rules_and_schemas(project, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path, project, check=True)
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", check=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    [wheel] = tmp_path.glob("*.whl")
    for requirement in (wheel, f"git+{project.as_uri()}"):
        call(*pip, "uninstall", "--yes", "karplint", check=True)
        call(*pip, "install", requirement, check=True)
        manifests = leaking_and_clean()[0] + stream([pool(weight=0)])
        result = call(tmp_path / "venv/bin/karplint", "check", "-", input=manifests, cwd=tmp_path)
        assert result.returncode == 1
        assert "ownership/webhook-leak" in result.stdout
        assert "schema/invalid" in result.stdout


def test_the_pre_commit_hooks(project, repo, tmp_path):
    env = USER_ENV | {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    leaking, clean = leaking_and_clean()
    hooks = {
        "repo": str(project),
        "rev": git("rev-parse", "HEAD", cwd=project).strip(),
        "hooks": [{"id": "karplint"}, {"id": "karplint-fix"}],
    }
    write({"karpenter.yaml": leaking, "pool.yaml": pool(), "class.yaml": node_class()})
    write({".pre-commit-config.yaml": {"repos": [hooks]}})
    commit()
    result = call("pre-commit", "run", "karplint", "--all-files", env=env)
    assert (result.returncode, result.stdout.count("error[ownership/webhook-leak]")) == (1, 1), result.stdout

    write({"karpenter.yaml": clean})
    commit()
    assert call("pre-commit", "run", "karplint", "--all-files", env=env).returncode == 0

    write({"pool.yaml": pool(node_class="defualt")})
    git("add", "pool.yaml")
    assert "did you mean default?" in call("pre-commit", "run", "karplint", env=env).stdout
    git("reset", "--hard")
    git("rm", "class.yaml")
    assert "EC2NodeClass default is deleted by this change" in call("pre-commit", "run", "karplint", env=env).stdout

    git("reset", "--hard")
    write({"class.yaml": node_class(tags={"team": "a"})})
    git("add", "class.yaml")
    result = call("pre-commit", "run", "karplint", env=env)
    assert (result.returncode, result.stdout.split("\n\n")[1]) == (0, "Replaces every node of the pool general.")

    git("reset", "--hard")
    write({"class.yaml": node_class(tags={"team": 1})})
    git("add", "class.yaml")
    assert call("pre-commit", "run", "karplint-fix", env=env).returncode == 1
    assert documents("class.yaml") == [node_class(tags={"team": "1"})]


def test_the_hooks_do_not_run_again_at_other_stages():
    [hooks] = documents(PROJECT / ".pre-commit-hooks.yaml")
    assert [set(hook["stages"]) - {"manual", "pre-merge-commit"} for hook in hooks] == [{"pre-commit"}] * 2


def test_the_action_installs_the_locked_packages_and_runs_no_file_of_the_repository(project, repo, tmp_path):
    [action] = documents(project / "action.yml")
    env = USER_ENV | {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(project)}
    write({f"{name}.py": "open('ran', 'w')\n" for name in ("venv", "pip", "json")})
    result = call("bash", "-e", "-c", action["runs"]["steps"][0]["run"], env=env)
    assert (result.returncode, (repo / "ran").exists()) == (0, False), result.stderr
    installed = call(tmp_path / "karplint/bin/pip", "freeze").stdout.lower().replace("_", "-").splitlines()
    locked = (project / "deploy/locked/runtime.txt").read_text() + (project / "deploy/locked/build.txt").read_text()
    assert [line.split()[0] for line in installed if f"{line} " not in locked] == ["karplint"]
    write({"karpenter.yaml": leaking_and_clean()[0]})
    assert "ownership/webhook-leak" in call(tmp_path / "karplint/bin/karplint", "check").stdout


@needs_data
def test_the_released_charts_are_what_these_tests_used():
    assert "helm.sh/chart: karpenter-0.37.4" in leaking_and_clean()[0]
