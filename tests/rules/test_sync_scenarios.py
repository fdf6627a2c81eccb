"""The repositories that tools/compare_fixes.py holds to a real Argo CD."""

import pytest
from generated.sync_faults import SCENARIOS, written
from support import fired, needs, run

pytestmark = needs("helm", "kustomize")


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_fault_is_one_finding_and_its_fix_ends_it(name, repo):
    rule, _, has_a_fix = SCENARIOS[name]
    folder = written(SCENARIOS[name], repo / "shop")
    assert fired(folder) == ([rule] if rule else [])
    run("check", "--fix", folder)
    assert fired(folder) == ([rule] if rule and not has_a_fix else [])
