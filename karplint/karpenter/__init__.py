"""A model of Karpenter's releases: pure functions on plain data."""

from karplint.karpenter.releases import Release
