"""What an Application tells the plugin. None of it is trusted."""

import json
from dataclasses import dataclass, field, fields

from karplint.errors import KarplintError, did_you_mean
from karplint.kube.objects import show, text

_CHOICES = {"mode": ("enforce", "audit"), "fail-on": ("error", "warning", "info")}


@dataclass
class Parameters:
    """Each is announced in deploy/argocd/plugin.yaml, with dashes for underscores."""

    mode: str = ""
    fail_on: str = ""
    allow_empty: bool = False
    karpenter_version: str = ""
    value_files: list[str] = field(default_factory=list)
    values: str = ""
    set: dict[str, str] = field(default_factory=dict)
    release_name: str = ""
    namespace: str = ""
    skip_crds: bool = False
    recurse: bool = False
    include: str = ""
    exclude: str = ""


NAMES = [each.name.replace("_", "-") for each in fields(Parameters)]


def parse(written: str) -> Parameters:
    try:
        listed = json.loads(written or "null") or []
    except (ValueError, RecursionError):
        listed = None
    if type(listed) is not list:
        raise KarplintError("ARGOCD_APP_PARAMETERS is not a JSON list")
    parameters = Parameters()
    for given in listed:
        name = text(given, "name")
        if name not in NAMES:
            raise KarplintError(f"there is no parameter {show(name)}{did_you_mean(name, NAMES)}")
        shape = type(getattr(parameters, attribute := name.replace("-", "_")))
        key = "array" if shape is list else "map" if shape is dict else "string"
        value = given.get(key)
        if value is None and not any(given.get(other) for other in ("string", "array", "map")):
            continue
        items = value.values() if type(value) is dict else value if type(value) is list else [value]
        if type(value) is not (str if shape is bool else shape) or any(type(item) is not str for item in items):
            raise KarplintError(f"the parameter {name} must be given as `{key}`, with text values")
        choices = ("true", "false") if shape is bool else _CHOICES.get(name)
        if choices and value not in ("", *choices):
            raise KarplintError(f"the parameter {name} must be {' or '.join(choices)}")
        setattr(parameters, attribute, value == "true" if shape is bool else value)
    return parameters
