"""A cluster that is built from plain resources, with no module."""

import pytest
from support import controller, findings, node_class, pool, write

BUILT = """\
resource "aws_eks_cluster" "a" {
  name = "prod"
  version = "1.33"
  vpc_config { subnet_ids = [aws_subnet.a.id] }
}
resource "aws_subnet" "a" {
  tags = { network = "private" }
}
resource "aws_security_group" "a" {
  name = "nodes"
  tags = { group = "nodes" }
}
"""


@pytest.mark.parametrize(
    ("subnet", "group", "wrong"),
    [("private", "nodes", []), ("privat", "nodes", ["subnet"]), ("private", "node", ["securityGroup"])],
)
def test_a_selector_is_held_to_the_tags_of_subnets_and_security_groups(repo, subnet, group, wrong):
    terms = {
        "subnetSelectorTerms": [{"tags": {"network": subnet}}],
        "securityGroupSelectorTerms": [{"tags": {"group": group}}],
    }
    write({"main.tf": BUILT, "k8s/a.yaml": [controller("1.8.2", CLUSTER_NAME="prod"), pool(), node_class(**terms)]})
    found = [(one["rule"], one["path"].partition("SelectorTerms")[0]) for one in findings()]
    assert found == [("aws/name-mismatch", f"spec.{name}") for name in wrong]
