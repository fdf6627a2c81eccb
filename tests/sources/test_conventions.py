"""One table says what the name of a file or a folder suggests, and the configuration can outrank it."""

import json

import pytest
from support import findings, node_class, pool, report, run, write

from karplint.files.conventions import Conventions
from karplint.kube.yaml.writer import stream

SCRIPT = f"kubectl apply -f - <<EOF\n{stream([pool('$(name)')])}EOF\n"


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("nodes/pool.yaml", "ordinary"),
        ("envs/test/pool.yaml", "ordinary"),
        ("accounts/test/pool.yaml", "ordinary"),
        ("envs/prod/tests/pool.yaml", "test"),
        ("test/pool.yaml", "test"),
        ("latest/pool.yaml", "ordinary"),
        ("examples/envs/prod/pool.yaml", "sample"),
        ("pool.yaml.example", "sample"),
        ("_archive/pool.yaml", "archive"),
        ("cdk.out/pool.json", "generated"),
        ("pool.yaml.j2", "template"),
        ("chart/values-common.yaml", "shared"),
        ("pool-default-dev.yaml", "environment"),
    ],
)
def test_the_role_of_a_file(path, role):
    assert Conventions().role_of(f"/examples/repo/{path}", below="/examples/repo") == role


@pytest.mark.parametrize("holder", ["clusters", "envs", "regions", "accounts", "stages"])
def test_a_cluster_named_test_is_no_test(repo, holder):
    write({f"{holder}/test/apply.sh": SCRIPT, "test/apply.sh": SCRIPT})
    severities = {one["file"]: one["severity"] for one in report()["findings"]}
    assert severities == {f"{holder}/test/apply.sh": "warning", "test/apply.sh": "info"}


def test_the_configuration_outranks_the_table_also_with_a_warm_cache(repo):
    write({"demo/apply.sh": SCRIPT, "attic/apply.sh": SCRIPT})
    assert [one["file"] for one in findings()] == ["attic/apply.sh"]
    write({".karplint.yaml": {"conventions": {"demo/": "ordinary", "attic/": "archive"}}})
    assert [one["file"] for one in findings()] == ["demo/apply.sh"]


def test_a_folder_that_is_called_an_environment_is_a_cluster_and_the_row_is_shown(repo):
    write({f"fleet/{name}/nodes/a.yaml": [pool(name), node_class(name)] for name in ("blue", "green")})
    assert len(json.loads(run("clusters", "--format=json").stdout)["clusters"]) == 1
    write({".karplint.yaml": {"conventions": {"fleet/*/": "environment"}}})
    assert len(json.loads(run("clusters", "--format=json").stdout)["clusters"]) == 2
    assert "  fleet/blue: environment (fleet/*/ in the configuration)\n" in run("clusters", "-v").stdout
