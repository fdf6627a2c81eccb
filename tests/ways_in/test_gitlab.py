"""`karplint comment`, against a local stand-in that follows GitLab's documentation of its Notes API."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from support import run, write

TOKEN, BOT, PERSON = "token-of-the-project", {"id": 5}, {"id": 6}
NOTES = "/api/v4/projects/42/merge_requests/7/notes"


class GitLab(BaseHTTPRequestHandler):
    def answer_any(self):
        url, notes = urlsplit(self.path), self.server.notes
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401, {"message": "401 Unauthorized"})
        if self.server.refusal:
            return self.answer(self.server.refusal, {})
        if (self.command, url.path) == ("GET", "/api/v4/user"):
            return self.answer(200, BOT)
        if (self.command, url.path) == ("GET", NOTES):
            query = {key: int(value) for key, [value] in parse_qs(url.query).items()}
            size = min(query.get("per_page", 20), 100)
            return self.answer(200, notes[::-1][(query.get("page", 1) - 1) * size :][:size])
        if (self.command, url.path) == ("POST", NOTES):
            notes.append({"id": len(notes), "author": BOT, "system": False, "body": body["body"]})
            return self.answer(201, notes[-1])
        if self.command == "PUT" and (number := re.fullmatch(f"{NOTES}/([0-9]+)", url.path)):
            note = notes[int(number[1])]
            note["body"] = body["body"] if note["author"] == BOT else note["body"]
            return self.answer(200 if note["author"] == BOT else 403, note)
        return self.answer(404, {"message": "404 Not found"})

    do_GET = do_POST = do_PUT = answer_any

    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def gitlab(repo):
    with HTTPServer(("127.0.0.1", 0), GitLab) as server:
        server.notes, server.refusal = [], None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def comment(gitlab, text, *args, **variables):
    write({"report.md": text})
    env = {"GITLAB_CI": "true", "GITLAB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    env |= {"CI_PROJECT_ID": "99", "CI_MERGE_REQUEST_PROJECT_ID": "42", "CI_MERGE_REQUEST_IID": "7"}
    env["CI_API_V4_URL"] = f"http://127.0.0.1:{gitlab.server_port}/api/v4"
    return run("comment", "report.md", *args, env=env | variables)


def test_one_note_is_kept_up_to_date(gitlab):
    assert "posted the comment on merge request 7" in comment(gitlab, "first").stderr
    [ours] = gitlab.notes
    copied = ours["body"]
    gitlab.notes += [{"id": number, "author": PERSON, "system": False, "body": copied} for number in range(1, 151)]
    assert "updated" in comment(gitlab, "second").stderr
    assert [note["body"] for note in gitlab.notes] == [copied.replace("first", "second"), *[copied] * 150]
    comment(gitlab, "third", "--key=another job")
    assert (len(gitlab.notes), ours["body"].endswith("second")) == (152, True)


def test_no_line_is_a_quick_action(gitlab):
    comment(gitlab, "/merge\n\n/approve\r\n/close a/b\n")
    assert [line for line in gitlab.notes[0]["body"].splitlines() if line.startswith("/")] == []
    assert "close a/b" in gitlab.notes[0]["body"]


@pytest.mark.parametrize(
    ("refusal", "variables", "advice"),
    [
        (403, {}, "the scope api"),
        (429, {}, "rate limit"),
        (None, {"GITLAB_TOKEN": "another-token"}, "is wrong, or has expired"),
        (None, {"GITLAB_TOKEN": ""}, "GITLAB_TOKEN is not set"),
        (None, {"CI_MERGE_REQUEST_IID": ""}, "not started by a merge request"),
    ],
)
def test_a_refusal_says_what_to_do_and_shows_no_token(gitlab, refusal, variables, advice):
    gitlab.refusal = refusal
    result = comment(gitlab, "report", **variables)
    assert (result.exit_code, advice in result.stderr, "-token" in result.output, gitlab.notes) == (2, True, False, [])
    assert TOKEN not in result.output
