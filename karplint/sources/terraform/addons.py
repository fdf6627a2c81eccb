"""Remote modules: the Helm release that eks-blueprints-addons makes, and the others that may make pools."""

import re
from collections.abc import Iterator

from karplint.sources.terraform import versions
from karplint.sources.terraform.module import Instance
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.values import Fields, Items, Unknown

_USUAL_REPOSITORY = "oci://public.ecr.aws/karpenter"
_NEWEST_MODULE = (1, 24, 3)
_DEFAULT_CHART_SINCE = {(1, 16, 4): "0.37.0", (1, 16, 0): "0.35.0", (1, 10, 0): "v0.32.1"}
"""By the module's version, newest first."""
_MAKES_NO_POOLS = re.compile(r"terraform-aws-modules/|eks-blueprints-addons\b|iam|irsa|pod-identity")
_POOL_INPUT = re.compile(r"karpenter.*(pool|class|provisioner|config)|(node_?pool|node_?class).*karpenter")


def pool_inputs(call: Block) -> list[str]:
    """The arguments of a remote module that may go into pools. Only its address and their names tell."""
    address = call.written("source")
    # A fork of the submodule in terraform-aws-modules/eks makes only AWS's resources too.
    is_a_copy = address.rstrip('"').partition("?")[0].endswith("//modules/karpenter") and any(
        name.startswith("node_iam_role_") for name in call.attributes
    )
    has_pool_inputs = any(_POOL_INPUT.search(f"karpenter {name}") for name in call.attributes)
    if _MAKES_NO_POOLS.search(address) or call.written("create") == "false" or (is_a_copy and not has_pool_inputs):
        return []
    names = [name for name in call.attributes if "karpenter" in address or _POOL_INPUT.search(name)]
    return names and sorted({*names, "source", "version"} - {"depends_on", "providers"})


def release_of(call: Instance) -> Fields | None:
    """In the form of a helm_release. None if the module is another, or does not install Karpenter."""
    is_addons = re.search(r"eks-blueprints-addons\b", str(call.value("source")))
    # Without create_kubernetes_resources, the module makes only the AWS resources.
    is_off = call.value("enable_karpenter") in (False, None) or call.value("create_kubernetes_resources") is False
    if not is_addons or is_off:
        return None
    given = call.value("karpenter") or Fields({})
    if not isinstance(given, Fields):
        given = Fields({"chart_version": given, "values": given})
    fields = {
        "name": "karpenter",
        "namespace": "karpenter",
        "repository": _USUAL_REPOSITORY,
        "chart": "karpenter",
        **given,
    }
    settings = given.get("set") or []
    fields["set"] = [*_own_settings(call, given), *(settings if isinstance(settings, list) else Items([settings]))]
    default = Unknown("chart_version") if given.is_open else _default_chart(call.value("version"))
    fields["version"] = given.get("chart_version") or default
    place = given.places.get("chart_version") or call.place_of("version")
    return Fields(fields, {"version": place})


def _own_settings(call: Instance, given: Fields) -> Iterator[Fields]:
    outputs = Unknown(f"module.{call.block.labels[0]}.karpenter")
    settings = {
        "settings.clusterName": call.value("cluster_name") or Unknown("cluster_name"),
        "serviceAccount.name": Unknown("name") if given.is_open else given.get("service_account_name") or "karpenter",
    }
    if given.get("create_role") is not False:
        settings[r"serviceAccount.annotations.eks\.amazonaws\.com/role-arn"] = outputs.under("iam_role_arn")
    for name, value in settings.items():
        yield Fields({"name": name, "value": value})


def _default_chart(constraint: object) -> str:
    version = versions.newest_allowed(constraint) or ()
    version = min(version, _NEWEST_MODULE) if version[:1] == (1,) and versions.LAST in version else version
    known = (chart for since, chart in _DEFAULT_CHART_SINCE.items() if since <= version <= _NEWEST_MODULE)
    return next(known, "the module's default")
