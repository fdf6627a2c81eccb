"""Karpenter's scheduler, for one pod in an empty cluster. See docs/scheduling.md."""
