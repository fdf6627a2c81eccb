import json
import subprocess

import pytest
from support import USER_ENV, commit, controller, findings, fired, node_class, pool, report, run, write

from karplint.kube.yaml.writer import stream

BAD = pool(weight=0)
TEXT = stream([BAD])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        "---\n# empty\n---\n" + TEXT + "...\n---\n",
        stream([{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "List", "items": [BAD]}]}]),
        stream(
            [
                {
                    "apiVersion": "karpenter.sh/v1",
                    "kind": "NodePoolList",
                    "items": [{"metadata": BAD["metadata"], "spec": BAD["spec"]}],
                }
            ]
        ),
        json.dumps(BAD, indent="\t"),
        json.dumps({"kind": "list", "items": [BAD]}),
        json.dumps(node_class()) + "\n" + json.dumps(BAD),
        TEXT.replace("weight: 0", "<<: {weight: &zero 0}"),
        "# caf\u00e9 \U0001f600\n" + TEXT,
    ],
)
def test_a_file_as_people_save_it(repo, content):
    write({"pool.yaml": content})
    [finding] = findings()
    assert (finding["rule"], finding["path"]) == ("schema/invalid", "spec.weight")
    line = content.lstrip("\ufeff").splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 :].startswith(("0", "&zero 0"))


def test_other_yaml_is_passed_over(repo):
    write(
        {
            "a.yaml": "a: !Ref b\na: 2\n? [x]\n: y\n",
            "b.yml": "- 1\n",
            "c.yaml": "",
            "tsconfig.json": '{\n  // why\n  "a": 1,\n}',
            "d.yaml": "kind: other\n",
        }
    )
    assert report()["findings"] == []


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("a: 1\nb: [1\nc: 2\n", 3, "does not parse"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> other\n", 2, "merge conflict"),
        (TEXT.encode("utf-16-le"), 1, "not UTF-8"),
        (("a: 1\n" + "b: 2").encode("utf-16")[:-1], 2, "not UTF-16"),
        (b"a: 1\nb: caf\xe9\n", 2, "not UTF-8"),
        ("a:\n\tb: 1\n", 2, "a tab"),
        ("a:\u00a01\nb: 2\n", 2, "no-break space"),
        (b"\x00\x01\x02", 1, "not UTF-8"),
        ("a: &a [*a]\n", 1, "refers to itself"),
        (TEXT.replace("kind: NodePool\n", ""), 2, "has no kind"),
        (TEXT.replace("general", "{{ name }}"), 5, "template"),
    ],
)
def test_a_broken_file_is_a_finding_and_the_rest_is_checked(repo, content, line, words):
    write({"a.yaml": content, "b.yaml": pool("other", weight=0)})
    found = report()["findings"]
    [syntax] = [each for each in found if each["rule"] == "input/syntax"]
    assert (syntax["file"], syntax["line"]) == ("a.yaml", line)
    assert words in syntax["message"]
    assert found[-1]["file"] == "b.yaml"


def test_gitignore_is_honoured_unless_a_path_is_named(repo):
    write(
        {
            ".gitignore": "build/\n*.tmp.yaml\n",
            "build/a.yaml": BAD,
            "sub/.gitignore": "!keep.tmp.yaml\n",
            "sub/keep.tmp.yaml": BAD,
            "sub/b.tmp.yaml": BAD,
        }
    )
    commit()
    assert [each["file"] for each in findings()] == [each["file"] for each in findings("sub")] == ["sub/keep.tmp.yaml"]
    assert fired("build") == fired("build/a.yaml") == ["schema/invalid"]


def test_exit_codes(repo):
    write({"a.yaml": [controller("1.0.14"), pool(version="v1beta1", limits={"cpu": 1})]})
    arguments = [[], ["--fail-on", "error"], ["--ignore", "conversion"], ["--select", "kubelet,schema/invalid"]]
    arguments += [["missing.yaml"], ["--select", "conversoin"], ["--karpenter-version", "latest"]]
    assert [run("check", *each).exit_code for each in arguments] == [1, 0, 0, 0, 2, 2, 2]


def test_the_assumption_is_said_once_on_stderr(repo):
    write({"a.yaml": [pool("a"), pool("b")]})
    result = run("check")
    assert (result.stdout, result.stderr.count("1.14.1 is assumed")) == (
        "No findings in 2 pools, 0 classes, 2 objects, 1 file.\n",
        1,
    )


def test_process_substitution(repo):
    write({"a.txt": TEXT})
    result = subprocess.run(["bash", "-c", "karplint check <(cat a.txt)"], env=USER_ENV, capture_output=True, text=True)
    assert "error[schema/invalid]" in result.stdout
    assert "\x1b" not in result.stdout


def test_roundtrip_shows_both_sides(repo):
    write({"a.yaml": pool(version="v1beta1", limits={"cpu": 1000})})
    result = run("roundtrip", "--karpenter-version", "1.0.14")
    assert ["!", "spec.limits.cpu", "1000", '"1k"'] in [line.split() for line in result.stdout.splitlines()]
    assert (result.exit_code, run("roundtrip", "--karpenter-version", "0.37.8").exit_code) == (1, 0)


def test_a_large_repository_gives_the_same_findings_on_all_cores(repo):
    for index in range(70):
        objects = {"install": controller("1.14.1"), "pool": pool(weight=index % 35), "class": node_class()}
        write({f"clusters/c{index}/{name}.yaml": obj for name, obj in objects.items()})
    write({"clusters/c1/broken.yaml": "a: [", "clusters/c2/twice.yaml": "apiVersion: v1\nkind: A\nkind: B\n"})
    result = subprocess.run(["karplint", "check", "--format=json"], env=USER_ENV, capture_output=True, text=True)
    assert result.stderr == ""
    assert [(each["file"], each["rule"]) for each in json.loads(result.stdout)["findings"]] == [
        ("clusters/c0/pool.yaml", "schema/invalid"),
        ("clusters/c1/broken.yaml", "input/syntax"),
        ("clusters/c2/twice.yaml", "input/duplicate-key"),
        ("clusters/c35/pool.yaml", "schema/invalid"),
    ]
