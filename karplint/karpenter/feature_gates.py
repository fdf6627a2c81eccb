"""Reads FEATURE_GATES as the controller does, with MapStringBool of k8s.io/component-base."""

from karplint.kube import is_placeholder

VARIABLE = "FEATURE_GATES"
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def name_of(value_name: str) -> str:
    """The controller's name for the gate that the chart's values call `value_name`."""
    return value_name[:1].upper() + value_name[1:]


def malformed(written: str) -> list[str]:
    """The pairs on which the controller exits."""
    pairs = [pair for pair in written.split(",") if pair and not _is_filled_in_later(pair)]
    return [pair for pair in pairs if pair.partition("=")[2].strip() not in _BOOLEANS]


def is_on(written: str, gate: str, default: bool) -> bool | None:
    """None if the text does not settle it."""
    state: bool | None = default
    for pair in written.split(","):
        name, _, value = pair.partition("=")
        if name.strip() == gate or _is_filled_in_later(name):
            state = _BOOLEANS.get(value.strip()) if name.strip() == gate else None
    return state


def _is_filled_in_later(text: str) -> bool:
    # The kubelet puts another variable in the place of $(NAME).
    return is_placeholder(text) or "$(" in text
