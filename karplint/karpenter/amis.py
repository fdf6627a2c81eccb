"""AMI families and aliases."""

from karplint.kube import Object, entries, string

FAMILY_OF_ALIAS = {
    family.lower(): family for family in ("AL2", "AL2023", "Bottlerocket", "Windows2019", "Windows2022", "Windows2025")
}

WINDOWS_BUILDS = {"Windows2019": "10.0.17763", "Windows2022": "10.0.20348", "Windows2025": "10.0.26100"}
# The device that holds pods' images and files, and its default size in GiB. Under Custom it is the last one listed.
POD_DISKS = {
    **dict.fromkeys(("AL2", "AL2023"), ("/dev/xvda", 20)),
    "Bottlerocket": ("/dev/xvdb", 20),
    "Ubuntu": ("/dev/sda1", 20),
    **dict.fromkeys(WINDOWS_BUILDS, ("/dev/sda1", 50)),
    "Custom": ("", 20),
}

UBUNTU_ROOT_VOLUME = {
    "deviceName": "/dev/sda1",
    "rootVolume": True,
    "ebs": {"encrypted": True, "volumeType": "gp3", "volumeSize": "20Gi"},
}


def alias_of(spec: Object) -> str:
    return next(filter(None, (string(term, "alias") for _, term in entries(spec, "amiSelectorTerms"))), "")


def effective_family(spec: Object) -> str:
    """The family that decides how a node is bootstrapped."""
    return string(spec, "amiFamily") or FAMILY_OF_ALIAS.get(alias_of(spec).partition("@")[0], "Custom")
