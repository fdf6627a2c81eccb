"""terraform-aws-modules/vpc."""

from typing import Any

from karplint.model.account import ANY
from karplint.sources.terraform.aws.arguments import NETWORK, attributes, tagged
from karplint.sources.terraform.aws.remote_module import RemoteModule
from karplint.sources.terraform.aws.resources import Builder
from karplint.sources.terraform.values import Fields, Items, unknown

_KINDS = ("private", "public", "intra", "database", "elasticache", "redshift", "outpost")


class Vpc(RemoteModule):
    def outputs(self, wanted: str) -> Any:
        if self.call.value("create_vpc", True) is not True:
            return None
        ids = {f"{kind}_subnets": Items([unknown(NETWORK, self.call.address, kind)], is_open=True) for kind in _KINDS}
        return attributes(vpc_id=unknown(NETWORK, self.call.address), **ids)

    def add_to(self, built: Builder) -> None:
        call, account, name = self.call, built.account, self.call.text("name")
        if not call.may_be_on("create_vpc"):
            return
        account.zones += call.texts("azs")
        for kind in _KINDS:
            if not any(call.value(f"{kind}_{ending}") for ending in ("subnets", "subnet_ipv6_prefixes", "subnet_tags")):
                continue
            suffix = call.text(f"{kind}_subnet_suffix", "db" if kind == "database" else kind)
            title = ANY if call.value(f"{kind}_subnet_names") else f"{name}-{suffix}-{ANY}"
            layers = [*built.default_tags, {"Name": title}, call.value("tags"), call.value(f"{kind}_subnet_tags")]
            by_zone = call.value(f"{kind}_subnet_tags_per_az")
            for own in [None, *by_zone.values()] if isinstance(by_zone, Fields) else [by_zone]:
                account.subnets.append(tagged(call.position_of(f"{kind}_subnet_tags"), *layers, own))
        own_name = {"Name": call.text("default_security_group_name", f"{name}-default")}
        layers = [*built.default_tags, own_name, call.value("tags"), call.value("default_security_group_tags")]
        account.security_groups.append(tagged(call.at, *layers, name="default"))
