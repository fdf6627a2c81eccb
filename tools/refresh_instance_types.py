"""Rewrites the catalogue of instance types from a checkout of aws/karpenter-provider-aws.

python tools/refresh_instance_types.py CHECKOUT
"""

import argparse
import csv
import re
from datetime import date
from pathlib import Path

from karplint.capacity import catalogue

REGION = "us-east-1"
REFERENCE = "website/content/en/preview/reference/instance-types.md"
NETWORK_LIMITS = "pkg/providers/instancetype/zz_generated.vpclimits.go"
BANDWIDTHS = "pkg/providers/instancetype/zz_generated.bandwidth.go"
PRICES = "pkg/providers/pricing/zz_generated.pricing_aws.go"

Facts = dict[str, str]


def described_types(reference: str) -> dict[str, Facts]:
    """The reference has a table of labels, and one of resources, for each type."""
    found = {}
    for section in reference.split("\n### `")[1:]:
        cells = dict(re.findall(r"^ \|([^|]+)\|([^|]*)\|$", section, re.M))
        facts = {column: cells.get(label, "") for label, column in catalogue.COLUMN_OF_LABEL.items()}
        facts |= {device: cells.get(device, "") for device in catalogue.DEVICES}
        # The reference does not tell of the older instance stores, which are not NVMe.
        facts["instance-store"] = facts["local-nvme"]
        found[facts["name"]] = facts | _network_from_pods(int(cells["pods"]))
    return found


def _network_from_pods(pods: int) -> Facts:
    """For the few types that the table of limits lacks. All of them are large, and so have 50 addresses."""
    return {"interfaces": str((pods - 2) // 49), "addresses-per-interface": "50"}


def network_limits(source: str) -> dict[str, Facts]:
    found = {}
    for name, body in re.findall(r'^\t"([^"]+)": \{\n(.*?)^\t\},', source, re.M | re.S):
        fields = dict(re.findall(r"^\t\t(\w+): +(\w+),", body, re.M))
        cards = re.findall(r"MaximumNetworkInterfaces: +([0-9]+)", body)
        has_branches = fields["IsTrunkingCompatible"] == "true" and fields["BranchInterface"] != "0"
        found[name] = {
            "interfaces": cards[int(fields["DefaultNetworkCardIndex"])],
            "addresses-per-interface": fields["IPv4PerInterface"],
            "vpc.amazonaws.com/pod-eni": fields["BranchInterface"] if has_branches else "",
        }
    return found


def prices(source: str) -> tuple[dict[str, str], str]:
    """The price of each type, and the month in which it was taken."""
    day = re.findall(rf"generated at ([0-9-]+)T\S+ for {REGION}", source)[0]
    table = source.partition(f'"{REGION}": {{')[2].partition("\n\t},")[0]
    listed = {name: f"{float(price)}" for name, price in re.findall(r'"([^"]+)": +([0-9.]+),', table)}
    return listed, f"{date.fromisoformat(day):%B %Y}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--output", type=Path, default=Path(catalogue.FILE))
    options = parser.parse_args()
    try:
        reference, limits_source, bandwidths_source, prices_source = (
            (options.checkout / path).read_text(encoding="utf-8")
            for path in (REFERENCE, NETWORK_LIMITS, BANDWIDTHS, PRICES)
        )
    except OSError as error:
        parser.error(f"that is not a checkout of aws/karpenter-provider-aws: {error}")
    limits, (price_of, month) = network_limits(limits_source), prices(prices_source)
    # The controller uses this table, and the reference may lag behind it.
    bandwidth_of = dict(re.findall(r'"([^"]+)": +([0-9]+),', bandwidths_source))
    types = [
        facts
        | limits.get(name, {})
        | {"price": price_of.get(name, ""), "network-bandwidth": bandwidth_of.get(name, "")}
        for name, facts in sorted(described_types(reference).items())
    ]
    if not types:
        parser.error(f"no instance types were found in {REFERENCE}; has its layout changed?")
    with options.output.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["# Facts from aws/karpenter-provider-aws (Apache-2.0). The prices are of", f"{REGION}, {month}"]
        )
        writer.writerow(catalogue.COLUMNS)
        writer.writerows([facts[column] for column in catalogue.COLUMNS] for facts in types)
    print(f"{options.output}: {len(types)} instance types, with the prices of {month}")


if __name__ == "__main__":
    main()
