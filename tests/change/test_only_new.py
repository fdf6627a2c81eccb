"""--only-new fails on what a change brings, and counts the rest."""

from support import commit, controller, git, node_class, pool, report, run, write

BROKEN = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a\n"


def new_findings(*args):
    result = report("--only-new", *(args or ["--base=HEAD"]))
    return [(found["rule"], found["file"]) for found in result["findings"]], result["summary"]["existing"]


def test_an_old_fault_is_counted_even_if_its_file_moves(repo):
    write({"a.yaml": [pool(weight=0), node_class()]})
    commit()
    git("mv", "a.yaml", "b.yaml")
    assert new_findings() == new_findings("--staged") == ([], 1)
    assert run("check", "--base=HEAD", "--only-new").stdout.count("No new findings in 1 pool") == 1
    write({"c.yaml": pool("other", weight=0)})
    assert new_findings() == ([("schema/invalid", "c.yaml")], 1)


def test_the_same_fault_in_another_cluster_is_new(repo):
    write({f"clusters/{name}/a.yaml": [pool(weight=weight), node_class()] for name, weight in (("a", 0), ("b", 1))})
    commit()
    write({"clusters/b/a.yaml": [pool(weight=0), node_class()]})
    assert new_findings() == ([("schema/invalid", "clusters/b/a.yaml")], 1)


def test_what_an_upgrade_breaks_is_new(repo):
    write({"a.yaml": [pool(version="v1beta1"), node_class()], "install.yaml": controller("1.0.14")})
    commit()
    write({"install.yaml": controller("1.1.0")})
    assert ("schema/removed-api", "a.yaml") in new_findings()[0]


def test_a_broken_file_is_new_whenever_the_change_edits_it(repo):
    write({"a.yaml": BROKEN})
    commit()
    assert new_findings() == ([], 1)
    write({"a.yaml": BROKEN + "# more\n"})
    assert new_findings() == ([("input/syntax", "a.yaml")], 0)


def test_it_needs_a_base(repo):
    result = run("check", "--only-new")
    assert (result.exit_code, "--base" in result.stderr) == (2, True)
