"""What an Application tells karplint's own plugin. None of it is trusted."""

from dataclasses import dataclass, field, fields
from typing import Any

from karplint.kube import Object, show, string
from karplint.system import KarplintError, did_you_mean

_CHOICES = {"mode": ("enforce", "audit"), "fail-on": ("error", "warning", "info")}


@dataclass
class PluginParameters:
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

    def as_options(self) -> Object:
        """The options of an ordinary source that mean the same."""
        helm = {
            "releaseName": self.release_name,
            "namespace": self.namespace,
            "skipCrds": self.skip_crds,
            "valueFiles": self.value_files,
            "values": self.values,
            "parameters": [{"name": name, "value": value} for name, value in self.set.items()],
        }
        return {"helm": helm, "directory": {"recurse": self.recurse, "include": self.include, "exclude": self.exclude}}


NAMES = [parameter.name.replace("_", "-") for parameter in fields(PluginParameters)]
_KEY_BY_TYPE = {list: "array", dict: "map", str: "string", bool: "string"}


def parse(listed: Any) -> PluginParameters:
    """`listed` is the `parameters` of an Application's plugin. Raises KarplintError."""
    if type(listed) is not list:
        raise KarplintError("the parameters are not a list")
    parameters = PluginParameters()
    for given in listed:
        name = string(given, "name")
        if name not in NAMES:
            raise KarplintError(f"there is no parameter {show(name)}{did_you_mean(name, NAMES)}")
        attribute = name.replace("-", "_")
        wanted = type(getattr(parameters, attribute))
        if given.get(_KEY_BY_TYPE[wanted]) is not None or any(given.get(key) for key in _KEY_BY_TYPE.values()):
            setattr(parameters, attribute, _value(name, given, wanted))
    return parameters


def _value(name: str, given: Object, wanted: type) -> Any:
    key = _KEY_BY_TYPE[wanted]
    value = given.get(key)
    items = value.values() if type(value) is dict else value if type(value) is list else [value]
    if type(value) is not (str if wanted is bool else wanted) or any(type(item) is not str for item in items):
        raise KarplintError(f"the parameter {name} must be given as `{key}`, with text values")
    choices = ("true", "false") if wanted is bool else _CHOICES.get(name)
    if choices and value not in ("", *choices):
        raise KarplintError(f"the parameter {name} must be {' or '.join(choices)}")
    return value == "true" if wanted is bool else value
