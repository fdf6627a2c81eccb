"""Classes whose image, family and user data do not fit together."""

import re
from collections.abc import Iterator

from karplint.checks.problem import Problem, Related
from karplint.clusters import Resource
from karplint.karpenter import ami_names, amis, releases
from karplint.karpenter.ami_names import Image
from karplint.kube import KeyPath, Object, entries, is_placeholder, string
from karplint.report.findings import Severity

_UNREGISTERED = "karpenter.sh/unregistered"
_RUNS_THE_OLD_SCRIPT = re.compile(r"^[ \t]*(?:(?:sudo|exec|bash|sh) +)*/etc/eks/bootstrap\.sh\b.*", re.M)
_LOOKS_FOR_IT = re.compile(r"-[efx] +\"?/etc/eks/bootstrap\.sh")
_SETS_UP_THE_KUBELET = re.compile(r"/etc/eks/bootstrap\.sh|kind: *NodeConfig|\[settings\.kubernetes")
_MAY_TAINT_IN_ANOTHER_WAY = re.compile(
    r"(taints|extra-args)[^\n]{0,200}(\$|<<|\{\{)|^[ \t]*(<<|\$\{|\{\{)", re.M | re.I
)


def images_of(spec: Object) -> Iterator[tuple[KeyPath, str, Image]]:
    for path, term in entries(spec, "amiSelectorTerms"):
        for key in ("name", "ssmParameter"):
            if image := ami_names.image_named(string(term, key)):
                yield ("spec", *path, key), term[key], image


def wrong_images(node_class: Resource, spec: Object) -> Iterator[Problem]:
    family, manifest = amis.effective_family(spec), node_class.manifest
    for path, name, image in images_of(spec):
        if image.kubernetes is not None and image.kubernetes < ami_names.FIRST_EKS_VERSION:
            message = f"{node_class} finds no AMI named {name}: EKS has never had Kubernetes 1.{image.kubernetes}"
            yield Problem(manifest, path, message, help=f'put the version in quotes, as in "1.{image.kubernetes}0"')
        elif "amiFamily" in spec and not is_placeholder(family) and not ami_names.can_boot(family, image):
            if image.family == "AL2" and _RUNS_THE_OLD_SCRIPT.search(string(spec, "userData")):
                continue  # The class sets its nodes up by itself.
            yield Problem(
                manifest,
                path,
                f"{node_class} has the AMI family {family}, but selects an image of {image.family}",
                notes=(f"The image cannot use the user data that Karpenter writes for {family}, so no node joins.",),
                help=f"select an image of {family}, or change amiFamily",
                related=(Related(manifest, ("spec", "amiFamily"), "the family"),),
            )


def user_data_faults(node_class: Resource, spec: Object) -> Iterator[Problem]:
    family, text, at = amis.effective_family(spec), string(spec, "userData"), ("spec", "userData")
    may_be_older = any(image.family != "AL2023" for *_, image in images_of(spec)) or _LOOKS_FOR_IT.search(text)
    if family == "AL2023" and (call := _RUNS_THE_OLD_SCRIPT.search(text)) and not may_be_older:
        yield Problem(
            node_class.manifest,
            at,
            f"the userData of {node_class} runs bootstrap.sh, which on AL2023 only fails",
            notes=("Its arguments have no effect, and with set -e the rest of the script does not run.",),
            help="remove the call; Karpenter joins the node itself, and takes settings from kubelet or a NodeConfig",
            severity=Severity.WARNING,
            line_in_value=call[0].strip(),
        )
    is_fatal = node_class.evidence and node_class.release in releases.REQUIRES_THE_UNREGISTERED_TAINT
    is_shown = _SETS_UP_THE_KUBELET.search(text) and not _MAY_TAINT_IN_ANOTHER_WAY.search(text)
    if spec.get("amiFamily") == "Custom" and is_fatal and is_shown and _UNREGISTERED not in text:
        yield Problem(
            node_class.manifest,
            at,
            f"the userData of {node_class} does not register its nodes with the taint {_UNREGISTERED}",
            notes=(
                f"Karpenter adds nothing to Custom user data, and {node_class.karpenter} refuses a node without it.",
            ),
            help=f"give the kubelet --register-with-taints={_UNREGISTERED}:NoExecute, or upgrade Karpenter",
            assumption=node_class.assumption,
        )
