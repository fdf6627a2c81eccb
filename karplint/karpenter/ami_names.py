"""What the name or the parameter of one of the usual AMIs says of it."""

import re
from typing import NamedTuple

_VERSION = r"(?P<version>1\.\d+)(?![\d*?])"
_KINDS = (
    ("AL2023", rf"amazon-eks-node-al2023-(?:[\w*]+-[a-z*]+-(?:\d+-)?{_VERSION})?"),
    ("AL2023", rf"/aws/service/eks/optimized-ami/(?:{_VERSION}|[^/]+)/amazon-linux-2023/"),
    ("AL2", rf"amazon-eks-(?:gpu-|arm64-)?node-(?=\d)(?:{_VERSION})?"),
    ("AL2", rf"/aws/service/eks/optimized-ami/(?:{_VERSION}|[^/]+)/amazon-linux-2(?:-gpu|-arm64)?/"),
    ("Bottlerocket", rf"(?:bottlerocket-|/aws/service/bottlerocket/)aws-k8s-(?:{_VERSION})?"),
    ("Ubuntu", rf"ubuntu-eks(?:-pro)?/k8s_(?:{_VERSION})?"),
    ("Windows", rf"(?:/aws/service/ami-windows-latest/)?Windows_Server-\d+-English-\w+-EKS_Optimized-(?:{_VERSION})?"),
)
FIRST_EKS_VERSION = 10


class Image(NamedTuple):
    family: str
    kubernetes: int | None
    """The minor version."""


def image_named(name: str) -> Image | None:
    for family, pattern in _KINDS:
        if match := re.match(pattern, name):
            return Image(family, int(match["version"][2:8]) if match["version"] else None)
    return None


def can_boot(family: str, image: Image) -> bool:
    """Ubuntu's images take the script that AL2's do, and all of Windows's take the same."""
    ours, theirs = (re.sub(r"Ubuntu", "AL2", re.sub(r"(?<=Windows)\d+", "", one)) for one in (family, image.family))
    return family == "Custom" or ours == theirs
