"""What the cluster reads back after an apply, and how that differs from what was written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from karplint.karpenter import releases, wire
from karplint.karpenter.admission import admit, with_defaults
from karplint.karpenter.conversion import CONVERTED_KINDS, convert_admitted
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube import KeyPath, Object, api_of, dig, is_placeholder, parse_duration, string
from karplint.system import ConversionError


class ReadBack(NamedTuple):
    path: KeyPath
    written: Any
    read_back: Any
    """None where the value is gone."""
    same_meaning: bool


@dataclass
class Reapplied:
    read_back: Object
    differences: list[ReadBack]

    @property
    def idempotent(self) -> bool:
        """False if every apply raises the object's generation."""
        return not self.differences


def as_stored(admitted: Object, release: Release) -> Object:
    """An admitted object in the version that the cluster stores and the controller reads."""
    version = releases.stored_version(release)
    if admitted["kind"] not in CONVERTED_KINDS or api_of(admitted)[1] == version:
        return admitted
    return with_defaults(convert_admitted(admitted, version, release), release)


def reapply(obj: Object, release: Release, *, trust_placeholders: bool = False) -> Reapplied:
    if string(obj, "kind") not in KINDS_WITH_SCHEMAS:
        raise ConversionError(f"{string(obj, 'kind') or 'an object without a kind'} is not one of Karpenter's kinds")
    admission = admit(obj, release, trust_placeholders=trust_placeholders)
    if not admission.accepted:
        raise ConversionError(f"the API server refuses it: {admission.errors[0]}", admission.errors[0].path)
    stored = as_stored(admission.stored, release)
    if stored is admission.stored:
        return Reapplied(stored, [])
    read_back = convert_admitted(stored, api_of(obj)[1], release)
    kept = _as_admitted(obj.get("spec"), admission.stored.get("spec"))
    return Reapplied(read_back, list(_differences(kept or {}, read_back["spec"], ("spec",), release)))


def _as_admitted(written: Any, admitted: Any) -> Any:
    """What the manifest sets, less the nulls and unknown fields that the API server drops."""
    if isinstance(written, dict) and isinstance(admitted, dict):
        kept = (key for key, value in written.items() if value is not None and key in admitted)
        return {key: _as_admitted(written[key], admitted[key]) for key in kept}
    if isinstance(written, list) and isinstance(admitted, list):
        return list(map(_as_admitted, written, admitted))
    return admitted


def _differences(written: Any, read_back: Any, path: KeyPath, release: Release) -> Iterator[ReadBack]:
    if type(written) is dict and type(read_back) is dict:
        for key, value in written.items():
            yield from _differences(value, dig(read_back, key), (*path, key), release)
    elif type(written) is list and type(read_back) is list and len(written) == len(read_back):
        for index, value in enumerate(written):
            yield from _differences(value, read_back[index], (*path, index), release)
    elif written != read_back and not is_placeholder(written):
        yield ReadBack(path, written, read_back, _same_meaning(written, read_back, path, release))


def _same_meaning(written: Any, read_back: Any, path: KeyPath, release: Release) -> bool:
    if written in ([], {}) or wire.is_zero_field(path, written):
        return True
    if type(written) in (dict, list) or read_back is None:
        return False
    if wire.go_type(path, release) == "duration or never":
        return parse_duration(written) == parse_duration(read_back)
    return wire.respell(written, path, release) == read_back
