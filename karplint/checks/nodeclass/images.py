"""EC2NodeClasses whose nodes do not boot."""

import re
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.aws.joined import on_kubernetes
from karplint.checks.nodeclass import booting
from karplint.checks.problem import Problem
from karplint.clusters import Resource
from karplint.karpenter import amis, conversion, releases
from karplint.kube import annotation, is_placeholder, mapping, string


def user_data(change: Change) -> Iterator[Problem]:
    for node_class in with_user_data(change):
        from karplint.karpenter.userdata import formats, lines

        spec = mapping(node_class.admitted, "spec")
        family, text = amis.effective_family(spec), spec["userData"]
        for fault in formats.faults(family, text, node_class.release):
            yield Problem(
                node_class.manifest,
                ("spec", "userData"),
                f"the userData of {node_class} {fault.words}",
                label=f"the AMI family is {family}",
                help=fault.help,
                line_in_value=lines.line_of(text, fault.setting),
            )
        yield from booting.user_data_faults(node_class, spec)


def with_user_data(change: Change) -> Iterator[Resource]:
    for node_class in change.after.classes:
        spec = mapping(node_class.admitted, "spec")
        if string(spec, "userData") and not is_placeholder(amis.effective_family(spec)):
            yield node_class


def unsupported_ami(change: Change) -> Iterator[Problem]:
    for node_class in change.after.classes:
        spec, is_old = mapping(node_class.admitted, "spec"), node_class.manifest.version == "v1beta1"
        yield from booting.wrong_images(node_class, spec)
        path = ("spec", "amiFamily") if is_old else ("spec", "amiSelectorTerms", 0, "alias")
        is_al2 = amis.alias_of(spec).startswith("al2@") or (
            spec.get("amiFamily") == "AL2" and not spec.get("amiSelectorTerms")
        )
        if is_al2 and (change.after.kubernetes or 0) >= releases.FIRST_KUBERNETES_WITHOUT_AL2:
            message = f"{node_class} finds no AMI: there are no AL2 AMIs for Kubernetes 1.{change.after.kubernetes}"
            help = "move to al2023 or bottlerocket, and adapt userData"
            yield on_kubernetes(Problem(node_class.manifest, path, message, help=help), change.after)
        pin, minor = re.fullmatch(r"al2(023)?@v([0-9]{8})", amis.alias_of(spec)), change.after.kubernetes or 0
        if (
            pin
            and int(pin[2]) < releases.KUBERNETES_RELEASED.get(minor, 0)
            and not (is_al2 and minor >= releases.FIRST_KUBERNETES_WITHOUT_AL2)
        ):
            message = f"{node_class} finds no AMI: the release v{pin[2]} is older than Kubernetes 1.{minor}"
            help = f"pin a release that has an AMI for Kubernetes 1.{minor}"
            yield on_kubernetes(Problem(node_class.manifest, path, message, help=help), change.after)
        is_ubuntu = "incompatible" in str(annotation(node_class.stored, conversion.UBUNTU))
        if is_ubuntu and node_class.release in releases.STORES_V1:
            yield Problem(
                node_class.manifest,
                ("spec", "amiFamily"),
                f"{node_class} is unusable: from 1.0, Karpenter does not look up Ubuntu AMIs",
                help="add amiSelectorTerms that select an Ubuntu AMI",
                assumption=node_class.assumption,
            )
