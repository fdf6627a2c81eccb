import pytest

from karplint.cli.editor.completion import choices_at

POOL = "kind: NodePool\nspec:\n  template:\n    spec:\n"
REQUIREMENTS = POOL + "      requirements:\n"
AZURE = POOL + "      nodeClassRef: {kind: AKSNodeClass}\n      requirements:\n"
AUTO_MODE = POOL + "      nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass}\n      requirements:\n"
FAMILY = "karpenter.k8s.aws/instance-family"


def offered(text):
    """The cursor is at the bar."""
    choices = choices_at(text.replace("|", ""), text.index("|"), None)
    return choices.texts if choices else []


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        (REQUIREMENTS + "        - key: |", FAMILY, "karpenter.sh/nodepool"),
        (REQUIREMENTS + "      - operator: In\n        key: 'karp|", FAMILY, "karpenter.azure.com/sku-family"),
        (REQUIREMENTS + "        - {key: |}", "kubernetes.io/arch", "eks.amazonaws.com/instance-family"),
        (AZURE + "        - key: |", "karpenter.azure.com/sku-family", FAMILY),
        (AUTO_MODE + "        - key: |", "eks.amazonaws.com/instance-family", FAMILY),
        (REQUIREMENTS + f"        - key: {FAMILY}\n          values:\n            - m6i\n            - |", '"c7g"', ""),
        (REQUIREMENTS + f'        - values: ["|"]\n          key: {FAMILY}\n', "c7g", '"c7g"'),
        (
            REQUIREMENTS + f"        - key: {FAMILY}\n        - {{key: kubernetes.io/arch, values: [|",
            '"arm64"',
            '"c7g"',
        ),
        (AUTO_MODE + "        - key: eks.amazonaws.com/instance-category\n          values: [c, |]", '"m"', ""),
        (AZURE + "        - key: karpenter.azure.com/sku-family\n          values: [|]", '"D"', '"m6i"'),
        ('  requirements = [\n    {\n      key = "karpenter.sh/capacity-type"\n      values = ["|', "spot", ""),
    ],
)
def test_keys_and_values(text, wanted, unwanted):
    assert wanted in offered(text)
    assert unwanted not in offered(text)


@pytest.mark.parametrize(
    "text",
    [
        POOL + "      taints:\n        - key: |",
        REQUIREMENTS + "        - key: a\n      taints:\n        - key: |",
        REQUIREMENTS + f"        - key: {FAMILY}\n          operator: |",
        REQUIREMENTS + f"        - key: {FAMILY}\n          values: [m6i] |",
        REQUIREMENTS + "        - key: example.com/team\n          values: [|",
    ],
)
def test_nothing_is_offered_elsewhere(text):
    assert offered(text) == []
