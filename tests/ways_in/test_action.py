"""The GitHub Action's script, on local repositories and against a local stand-in for GitHub's API."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from support import PROJECT, USER_ENV, commit, documents, git, node_class, pool, write

[ACTION] = documents(PROJECT / "action.yml")
TOKEN = "token-of-the-workflow"
BOT, PERSON = {"type": "Bot", "login": "workflow"}, {"type": "User", "login": "someone"}


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/repos/team/gitops/issues/7/comments":
            return self.answer(403, {})
        page = int(parse_qs(url.query)["page"][0])
        return self.answer(200, self.server.comments[(page - 1) * 100 : page * 100])

    def do_POST(self):
        if self.server.is_read_only or self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(403, {})
        self.server.comments.append({"id": len(self.server.comments), "user": BOT, **self.body()})
        return self.answer(201, {})

    def do_PATCH(self):
        self.server.comments[int(self.path.removeprefix("/repos/team/gitops/issues/comments/"))].update(self.body())
        self.answer(200, {})

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, status, data):
        self.send_response(status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.comments, server.is_read_only, server.headers = [], False, {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def action(tmp_path, github):
    (tmp_path / "karplint").symlink_to(Path(sys.executable).parents[1])
    write({"event.json": json.dumps({"pull_request": {"number": 7}})}, tmp_path)
    runner = {name: value for name, value in USER_ENV.items() if not name.startswith("GITHUB_")} | {
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_REPOSITORY": "team/gitops",
        "no_proxy": "127.0.0.1",
    }

    def run_it(folder=".", event=None, **inputs):
        given = {name: inputs.get(name.replace("-", "_"), about["default"]) for name, about in ACTION["inputs"].items()}
        step, given["token"] = ACTION["runs"]["steps"][1], TOKEN
        env = {
            name: given[value.removeprefix("${{ inputs.").removesuffix(" }}")] for name, value in step["env"].items()
        }
        command = ["bash", "-e", "-o", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=folder, env=runner | env | (event or {}), capture_output=True, text=True)

    return run_it


def pull_request(repo, checked_out="merge"):
    """It deletes the pool batch, while main gains the pool later. Returns a shallow clone, and the event."""
    write({"a.yaml": [pool(), node_class()], "batch.yaml": pool("batch")})
    commit()
    git("branch", "-M", "main")
    git("checkout", "-qb", "head")
    git("rm", "-q", "batch.yaml")
    commit()
    git("checkout", "-q", "main")
    write({"later.yaml": pool("later")})
    commit()
    git("checkout", "-qb", "merge")
    git("merge", "-q", "--no-ff", "-m", "merge", "head")
    clone = repo.parent / "clone"
    git("clone", "-q", "--depth=1", f"--branch={checked_out}", repo.as_uri(), clone)
    sha = git("rev-parse", "merge").strip()
    return clone, {"GITHUB_BASE_REF": "main", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_SHA": sha}


def test_paths_stay_text(repo, action):
    write({"a b/pool.yaml": pool(weight=0), "$(touch ran)/pool.yaml": [pool(), node_class()]})
    result = action(paths="a b\n")
    assert (result.returncode, result.stdout.partition(",")[0]) == (1, "::error file=pool.yaml")
    assert action(paths="$(touch ran)", sarif_file="out.sarif").returncode == 0
    assert (Path("out.sarif").exists(), Path("ran").exists()) == (True, False)


@pytest.mark.parametrize("checked_out", ["merge", "head"])
def test_a_pull_request_is_planned_by_default(repo, action, github, checked_out):
    result = action(*pull_request(repo, checked_out))
    assert (result.returncode, result.stdout.count("::warning file=batch.yaml")) == (1, 1)
    summary = (repo.parent / "summary.md").read_text()
    assert (summary.startswith("### Deletes the pool batch"), "later" in summary, github.comments) == (True, False, [])


def test_the_page_is_written_where_the_last_step_uploads_it(repo, action):
    clone, event = pull_request(repo)
    page = Path(ACTION["runs"]["steps"][2]["with"]["path"].replace("${{ runner.temp }}", str(repo.parent)))
    action(clone, event, page="report")
    assert "<title>Deletes the pool batch" in page.read_text()
    action(clone, event)
    assert not page.exists()


def test_a_rate_limit_is_not_blamed_on_the_token(repo, action, github):
    github.is_read_only, github.headers = True, {"x-ratelimit-remaining": "0"}
    assert "its rate limit is reached" in action(*pull_request(repo), comment="true").stderr


def test_without_a_base(repo, action):
    clone, event = pull_request(repo)
    assert action(clone, event, base="none").returncode == 0
    git("remote", "remove", "origin", cwd=clone)
    result = action(clone, event)
    assert (result.returncode, "the change was not planned" in result.stdout) == (0, True)


def test_one_comment_is_kept_up_to_date(repo, action, github):
    clone, event = pull_request(repo)
    github.comments += [{"id": number, "user": PERSON, "body": "a remark"} for number in range(120)]
    assert action(clone, event, comment="true").returncode == 1
    [ours] = github.comments[120:]
    assert "1 pool is deleted" in ours["body"]

    copied = github.comments[0]["body"] = ours["body"]
    write({"batch.yaml": pool("batch")}, clone)
    assert action(clone, event, comment="true").returncode == 0
    assert (len(github.comments), github.comments[0]["body"], "deleted" in ours["body"]) == (121, copied, False)

    assert action(clone, event, comment="true", karpenter_version="none").returncode == 2
    assert "could not check this commit" in ours["body"]


def test_a_token_that_cannot_comment_fails_nothing(repo, action, github):
    github.is_read_only = True
    result = action(*pull_request(repo), comment="true", fail_on="error")
    assert (result.returncode, "The comment could not be posted" in result.stdout) == (0, True)
    assert ("pull-requests: write" in result.stderr, TOKEN in result.stdout + result.stderr) == (True, False)


def test_a_merge_queue_is_compared_with_what_it_builds_on(repo, action):
    clone, event = pull_request(repo)
    write({"../event.json": json.dumps({"merge_group": {"base_sha": git("rev-parse", "main").strip()}})})
    result = action(clone, {"GITHUB_EVENT_NAME": "merge_group", "GITHUB_SHA": event["GITHUB_SHA"]})
    assert (result.returncode, result.stdout.count("::warning file=batch.yaml")) == (1, 1)


@pytest.mark.parametrize(("checked_out", "status"), [("main", 2), ("head", 1)])
def test_the_target_branch_is_not_compared_with_itself(repo, action, checked_out, status):
    clone, event = pull_request(repo, checked_out)
    event |= {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_REF": "refs/heads/main"}
    result = action(clone, event | {"GITHUB_SHA": git("rev-parse", "main").strip()})
    assert (result.returncode, "compared with itself" in result.stdout) == (status, status == 2)


def test_only_new_passes_what_the_base_has_too(repo, action):
    write({"a.yaml": [pool(weight=0), node_class()]})
    commit()
    assert [action(base="HEAD", only_new=given).returncode for given in ("false", "true")] == [1, 0]
    assert action(only_new="true").returncode == 1
