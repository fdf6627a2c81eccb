"""Input that is too large, or is no file at all. The time-outs only stop a hang."""

import json
import os
import resource
import signal
import subprocess
import time

import pytest
from support import USER_ENV, findings, fired, pool, write

from karplint.files.snapshot import MAX_BYTES

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP_ALIASES = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} {'[' * 50}*a{n - 1}{']' * 50}\n" for n in range(1, 50))


def capped(*args):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

    result = subprocess.run(
        ["karplint", "check", "--format=json", *args], env=USER_ENV, capture_output=True, preexec_fn=cap, timeout=120
    )
    assert result.returncode == 1, result.stderr
    return [(each["file"], each["rule"]) for each in json.loads(result.stdout)["findings"]]


def test_each_is_refused_and_the_rest_is_checked(repo):
    refused = {
        "bomb.yaml": BOMB,
        "aliases.yaml": DEEP_ALIASES,
        "brackets.yaml": "[" * 100_000,
        "dashes.yaml": "- " * 100_000,
    }
    refused |= {"braces.json": '{"a":' * 100_000, "deep.json": '{"a":' * 300 + "1" + "}" * 300, "huge.yaml": ""}
    refused |= {
        "merges.yaml": BOMB.replace("[x, x]", "{x: y}")
        .replace(" [*", " {k: *")
        .replace(", *", ", j: *")
        .replace("]", "}")
    }
    write({**refused, "z.yaml": pool(weight=0)})
    os.truncate("huge.yaml", MAX_BYTES + 1)
    os.mkfifo("fifo.yaml")
    for name, target in {
        "loop.yaml": "loop.yaml",
        "dangling.yaml": "nowhere",
        "device.yaml": os.devnull,
        "up": ".",
    }.items():
        os.symlink(target, name)
    names = sorted([*refused, "fifo.yaml", "loop.yaml", "dangling.yaml", "device.yaml"])
    assert capped() == [*((name, "input/unreadable") for name in names), ("z.yaml", "schema/invalid")]
    assert capped("fifo.yaml") == [("fifo.yaml", "input/unreadable")]


def test_a_file_that_may_not_be_read(repo, monkeypatch):
    write({"a.yaml": pool()})
    real_open = os.open

    def refuse(path, *args):
        if str(path).endswith(os.sep + "a.yaml"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *args)

    # Tests may run as root, whom no mode stops.
    monkeypatch.setattr(os, "open", refuse)
    assert [each["message"] for each in findings()] == ["this file was not read: permission denied"]


def test_a_closed_pipe_is_quiet_and_keeps_the_exit_code(repo):
    write({"a.yaml": pool(weight=0)})
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        ["karplint", "check", "--karpenter-version=1.14"], env=USER_ENV, stdout=writer, stderr=subprocess.PIPE
    )
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.fixture
def hanging_helm(repo, tmp_path):
    write({"Chart.yaml": "apiVersion: v2\nname: a\nversion: 0.1.0\n", "templates/a.yaml": ""})
    write(
        {"bin/helm": f"#!/bin/sh\ncd {tmp_path}\necho $$ > pid.tmp\nmv pid.tmp pid\nexec sleep 600\n"},
        tmp_path,
    )
    (tmp_path / "bin/helm").chmod(0o755)
    return {"PATH": f"{tmp_path}/bin{os.pathsep}{USER_ENV['PATH']}"}


def test_a_renderer_that_hangs_is_stopped(hanging_helm):
    assert fired("--render-timeout=0.3", env=hanging_helm) == ["input/render-failed"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_stops_the_renderer_too(hanging_helm, tmp_path, how):
    def default_signals():
        signal.signal(how, signal.SIG_DFL)

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = USER_ENV | hanging_helm | {"TMPDIR": str(scratch)}
    process = subprocess.Popen(["karplint", "check"], env=env, stderr=subprocess.PIPE, preexec_fn=default_signals)
    while not (tmp_path / "pid").exists() and process.poll() is None:
        time.sleep(0.05)
    assert any(scratch.iterdir())
    process.send_signal(how)
    assert (process.communicate(timeout=50)[1], process.returncode) == (b"karplint: interrupted\n", 130)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
    assert list(scratch.iterdir()) == []
