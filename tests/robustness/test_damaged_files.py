"""No finding disappears with a damaged file, unless a failure stands in its place."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from deployed import REPOSITORIES
from ruamel.yaml import YAML, YAMLError
from support import commit, findings, needs, run, write

pytestmark = needs("helm", "kustomize")
ROUNDS = int(os.environ.get("KARPLINT_SEEDS", 9))


def wrong_syntax(text, dice):
    lines = text.splitlines(keepends=True)
    lines.insert(dice.randint(0, len(lines)), dice.choice(['\ta: "\n', "{{ if\n", "]}\n", "<<<<<<< HEAD\n", "a = {\n"]))
    return "".join(lines).encode()


def wrong_encoding(text, dice):
    encodings = [text.encode("utf-16-le"), text.encode("utf-32"), text.encode("utf-16")[:-1], text.encode("cp037")]
    return dice.choice([*encodings, b"# caf\xe9\n" + text.encode()])


def truncated(text, dice):
    return text[: dice.randrange(1, len(text))].encode()


def is_unreadable(name, content):
    """Without karplint's own readers. Damage that leaves a readable file is an edit, and may well end a finding."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        # helm and Terraform pass the bytes of a template on, and a comment in it does no harm.
        return not (content.startswith(b"# caf") and ("/templates/" in name or name.endswith(".gotmpl")))
    if "\0" in text:
        return True
    if name.endswith((".tf", ".tfvars", ".hcl")):
        return text.count("{") != text.count("}") or text.count('"') % 2 == 1 or "<<<<<<<" in text
    if "/templates/" in name or name.endswith((".gotmpl", ".tftpl")):
        if text.count("{{") != text.count("}}"):
            return True
        text = re.sub(r"\{\{.*?\}\}|\$\{.*?\}", "a", text)
    try:
        list(YAML(typ="safe", pure=True).load_all(text))
    except YAMLError:
        return True
    return False


def seen(*flags):
    return {(one["rule"], one["name"], cluster) for one in findings(*flags) for cluster in one["clusters"] or [""]}


@pytest.mark.parametrize("deployer", REPOSITORIES)
def test_no_finding_disappears_in_silence(repo, deployer):
    files, dice = REPOSITORIES[deployer](), random.Random(deployer)
    write(files)
    commit()
    whole, silent, lost = seen(), [], 0
    assert whole and not any(rule.startswith("input/") for rule, _, _ in whole)
    for number in range(ROUNDS):
        name, damage = dice.choice(sorted(files)), (wrong_syntax, wrong_encoding, truncated)[number % 3]
        tries = (damage(files[name], dice) for _ in range(50))
        content = next(one for one in tries if is_unreadable(name, one))
        Path(name).write_bytes(content)
        left = seen()
        lost += not whole <= left
        if not whole <= left and not any(rule.startswith("input/") for rule, _, _ in left):
            silent.append(("check", name, content[-60:]))
        plan = json.loads(run("plan", "--base=HEAD", "--format=json").stdout)
        if plan["summary"]["deleted"]:
            silent.append(("plan", name, content[-60:]))
        Path(name).write_text(files[name])
    assert (silent, lost > 0) == ([], True)
