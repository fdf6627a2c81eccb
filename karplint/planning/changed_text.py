"""Tells from the changed lines of a file that karplint could not follow whether they may concern Karpenter."""

import os
import re
from collections import Counter
from functools import cached_property

from karplint.change.changed_files import ChangedFile
from karplint.change.difference import Difference

_COMMENT = re.compile(r"\s*(#|//|$)")
_OF_POOLS = re.compile(
    r"\b(al2|al2023|bottlerocket|windows20\d\d)@|\bWhen(Empty|Underutilized)|NodeClass\b|\bNodePool\b"
    r"|amiSelectorTerms|consolidat(ionPolicy|eAfter|ion_policy|e_after)"
)
# A workload that names one of Karpenter's labels changes no pool.
_KARPENTER = re.compile(r"karpenter(?!\.(sh|k8s\.aws|azure\.com)/)", re.I)
_POOL_OR_CLASS = re.compile(r"node[-_]?(pool|class)", re.I)
_REMOTE_MODULE = re.compile(r"""^\s*source\s*=\s*"(?!\.|.*(terraform-aws-modules/|iam|irsa)).*karpenter""", re.M)
_KUBERNETES_VERSION = re.compile(
    r"((cluster|kubernetes|eks|k8s)[_-]?version|(aws_eks_cluster|^metadata:).*\bversion)\b.*\b1\.[2-9]\d\b(?!\.)", re.I
)
_DEPLOYS = re.compile(r"\b(helm|helmfile|kubectl|kustomize|eksctl|terraform|tofu)\b|HelmChart|helm\.", re.I)
_SETS_KARPENTER = re.compile(
    r"""karpenter[\w.-]*["']?\s*[?:]?[:=]|\b(name|chart|repository|image|url|path)["']?\s*[:=]\s*\S*karpenter""", re.I
)
_SETTINGS = (
    *(".yaml", ".yml", ".json", ".toml", ".env", ".hcl", ".tfvars", ".jsonnet", ".libsonnet", ".cue"),
    *(".gotmpl", ".tpl", ".tmpl", ".tftpl", ".j2"),
)
_DEEPEST = 12


class ChangedText:
    def __init__(self, file: ChangedFile, difference: Difference) -> None:
        self._name = file.name
        ends = (difference.before.workspace, file.earlier_path), (difference.after.workspace, file.path)
        self._texts = [workspace.source(path).searchable_text for workspace, path in ends]
        self.whole = "\n".join(self._texts)

    @cached_property
    def lines(self) -> list[str]:
        """Each line that is added or removed, after the lines that it is indented under. If they only move, all."""
        before, after = map(_in_context, self._texts)
        counts = Counter(before), Counter(after)
        return list((counts[0] - counts[1]) + (counts[1] - counts[0])) or ([] if before == after else after)

    @property
    def is_terraform(self) -> bool:
        return self._name.endswith((".tf", ".tofu"))

    @property
    def sets_variables(self) -> bool:
        return self._name.endswith((".tfvars", ".tfvars.json", ".hcl"))

    def names_pools(self) -> bool:
        """In Terraform, most of what is named after Karpenter is its roles and its queue."""
        changed = "\n".join(self.lines)
        is_nearby = _KARPENTER.search(self._name + self.whole)
        if _OF_POOLS.search(changed) or (is_nearby and _POOL_OR_CLASS.search(changed) and "karpenter." not in changed):
            return True
        if self.is_terraform:
            return bool(changed and _REMOTE_MODULE.search(self.whole))
        may_deliver = self._name.endswith(_SETTINGS) or _DEPLOYS.search(self.whole)
        naming = (line[:2000] for line in self.lines if _KARPENTER.search(line)) if may_deliver else ()
        return any(_DEPLOYS.search(line) or _SETS_KARPENTER.search(line) for line in naming)

    def is_named_after_pools(self) -> bool:
        holds_settings = self._name.endswith(_SETTINGS) and not self._name.startswith(".github" + os.sep)
        is_an_iam_policy = '"Statement"' in self.whole
        return (
            holds_settings
            and not is_an_iam_policy
            and bool(_KARPENTER.search(self._name) or _POOL_OR_CLASS.search(self._name))
        )

    def names_any(self, words: set[str]) -> bool:
        return any(not words.isdisjoint(re.findall(r"[\w-]+", line)) for line in self.lines)

    def sets_the_kubernetes_version(self) -> bool:
        builds_a_cluster = self.is_terraform or self.sets_variables or "eksctl.io/" in self.whole
        return builds_a_cluster and any(_KUBERNETES_VERSION.search(line[:2000]) for line in self.lines)


def _in_context(text: str) -> list[str]:
    lines: list[str] = []
    above: list[tuple[int, str]] = []
    for line in text.splitlines():
        if not _COMMENT.match(line):
            content = " ".join(line.split())
            # A list's items may stand at the indent of their key.
            indent = len(line) - len(line.lstrip()) + content.startswith("- ")
            while above and above[-1][0] >= indent:
                above.pop()
            lines.append(" ".join([*(parent for _, parent in above[-_DEEPEST:]), content]))
            above.append((indent, content[:200]))
    return lines
