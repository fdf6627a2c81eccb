"""Puts a placeholder in place of whatever a saved plan marks as sensitive."""

from typing import Any

from karplint.kube import KeyPath, Object, dig, mapping, string, walk
from karplint.sources.terraform import encoding
from karplint.sources.terraform.values import Unknown, plain, sensitive, traced

_BODY, _BODY_AS_SHOWN = "yaml_body", "yaml_body_parsed"
_FREE_TEXT = ("tags", "userData", "annotations")
# A shorter one, such as "true", would hide text that only happens to hold it.
_SHORTEST_SECRET = 6


def secrets_in(plan: Object) -> list[str]:
    """The texts in its sensitive variables and outputs. A provider can drop the mark from what it makes of them."""
    declared = mapping(plan, "configuration", "root_module", "variables")
    values = [dig(plan, "variables", name, "value") for name in declared if dig(declared, name, "sensitive")]
    for output in mapping(plan, "output_changes").values():
        values += [dig(output, side) for side in ("before", "after") if dig(output, f"{side}_sensitive")]
    return list({text for _, text in walk(values) if type(text) is str and len(text) >= _SHORTEST_SECRET})


class Shown:
    """One side of a resource's change, as far as it may be shown."""

    def __init__(self, change: Object, side: str, secrets: list[str]) -> None:
        """What is marked on either side is hidden on both, so that a new mark is no change."""
        self._secrets, self.values = secrets, mapping(change, side)
        self.is_all_sensitive = False
        self._printed: list[Any] = []
        for either in ("before", "after"):
            marks = change.get(f"{either}_sensitive")
            marks = dict.fromkeys(self.values, True) if marks is True else mapping(marks)
            self.values = {
                key: value if key == _BODY else _hidden(value, marks.get(key), secrets)
                for key, value in self.values.items()
            }
            # The kubectl provider always marks the body, and has a copy without the sensitive fields for printing.
            printed = plain(encoding.decoded_if_text(string(change, either, _BODY_AS_SHOWN)))
            self._printed.append(printed)
            self.is_all_sensitive |= marks.get(_BODY) is True and type(printed) is not dict

    def of_document(self, document: Any) -> Any:
        """For a manifest that was decoded from the body."""
        return traced(_hidden(obj := plain(document), self._marks_of(obj, ()), self._secrets))

    def _marks_of(self, value: Any, path: KeyPath) -> Any:
        if type(value) is dict:
            return {key: self._marks_of(child, (*path, key)) for key, child in value.items()}
        if type(value) is list:
            return [self._marks_of(item, (*path, index)) for index, item in enumerate(value)]
        if self.is_all_sensitive:
            return any(key in path for key in _FREE_TEXT)
        starts = (path[:length] for length in range(len(path) + 1))
        return any(dig(printed, *start) == "(sensitive value)" for start in starts for printed in self._printed)


def _hidden(value: Any, marks: Any, secrets: list[str]) -> Any:
    if value is None or isinstance(value, Unknown):
        return value
    if marks is True or (type(value) is str and any(text in value for text in secrets)):
        return sensitive(value)
    if type(value) is dict:
        return {key: _hidden(child, dig(marks, key), secrets) for key, child in value.items()}
    if type(value) is list:
        return [_hidden(item, dig(marks, index), secrets) for index, item in enumerate(value)]
    return value
