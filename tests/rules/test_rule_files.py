import os

import pytest
from support import PROJECT, run

from karplint.engine import examples, rules


@pytest.mark.parametrize("rule", list(rules.built_in().values()), ids=list(rules.built_in()))
def test_a_rule_is_valid_and_its_examples_hold(rule):
    rule.whole_file().validate("rule")
    assert {**rule.file.data, "examples": rule.whole_file().data["examples"]} == rule.whole_file().data
    assert rule.file.source.path.endswith(os.path.join("rules", *rule.id.split("/")) + ".yaml")
    assert set(rule.supersedes) <= set(rules.built_in())
    assert list(examples.failures(rule)) == []
    assert "Bad:" in run("explain", rule.id).stdout


def test_the_rule_reference_is_current(repo):
    """Update it with: karplint rules --format markdown > docs/rules.md"""
    assert run("rules", "--format", "markdown").stdout == (PROJECT / "docs/rules.md").read_text()


def test_explain_suggests_a_rule():
    result = run("explain", "webhook-leak")
    assert result.exit_code == 2
    assert "did you mean ownership/webhook-leak?" in result.stderr
