"""Rewrites the names of Azure's VM sizes from a checkout of Azure/karpenter-provider-azure.

python tools/refresh_azure_sizes.py CHECKOUT
"""

import argparse
import textwrap
from pathlib import Path

from karplint.karpenter.providers.azure import sizes
from karplint.kube.yaml.reader import read_one

KNOWN_SKUS = "pkg/providers/instancetype/known_skus.yaml"
HEADER = f"""\
# The VM sizes that Azure/karpenter-provider-azure (Apache-2.0) knows, each without {sizes.PREFIX}.
# Written by tools/refresh_azure_sizes.py.
"""


def refresh(listed: str) -> int:
    """`listed` is the text of upstream's file. Returns how many sizes it has."""
    names = sorted({entry["name"] for entry in read_one(listed)})
    short = [name.removeprefix(sizes.PREFIX) for name in names if name.startswith(sizes.PREFIX)]
    Path(sizes.FILE).write_text(HEADER + textwrap.fill(" ".join(short), 120, break_on_hyphens=False) + "\n")
    return len(short)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    print(f"{refresh((parser.parse_args().checkout / KNOWN_SKUS).read_text())} sizes")
