"""What an edit does to running nodes."""

from enum import StrEnum


class Effect(StrEnum):
    """From the gravest down."""

    REPLACES = "replaces"
    MAY_REPLACE = "may replace"
    KEEPS = "no drift"
