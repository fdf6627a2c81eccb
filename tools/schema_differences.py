"""Lists where karplint's own schema of a kind differs from that of a CRD."""

import random
from collections.abc import Iterator
from functools import cache

from karplint.kube.crd.definition import matches
from karplint.kube.keywords import go_pattern
from karplint.kube.objects import Object, dig

BOUNDS = ("default", "minimum", "maximum", "minItems", "maxItems", "maxProperties")
PIECES = [
    *"0159-+._/%@ \nhmsdeEkKaZ",
    *("10", "18", "58", "64", "100", "59000", "64000", "000000", "Gi", "G", "Ti", "T", "Mi", "0s", "Never", "* *"),
    *("ami-", "sg-", "subnet-", "cr-", "pg-", "@daily", "a.b/"),
]


@cache
def _samples() -> list[str]:
    dice = random.Random(1)
    longer = ("".join(dice.choices(PIECES, k=dice.randint(3, 7))) for _ in range(20000))
    return ["", *PIECES, *(a + b for a in PIECES for b in PIECES), *longer]


@cache
def _text_told_apart(ours: str, theirs: str) -> str | None:
    return next((text for text in _samples() if bool(go_pattern(ours).search(text)) != matches(theirs, text)), None)


def differences(ours: Object, theirs: Object, where: str) -> Iterator[str]:
    is_a_number_or_a_text = theirs.get("x-kubernetes-int-or-string")
    pairs = {"type": (ours["type"], ["integer", "string"] if is_a_number_or_a_text else theirs.get("type"))}
    pairs |= {key: (ours.get(key), theirs.get(key)) for key in BOUNDS}
    pairs |= {key: (sorted(ours.get(key, [])), sorted(theirs.get(key, []))) for key in ("enum", "required")}
    pairs["uniqueItems"] = ours.get("uniqueItems", False), theirs.get("x-kubernetes-list-type") == "set"
    pairs |= {f"having {key}": (key in ours, key in theirs) for key in ("items", "additionalProperties")}
    if "string" in ours["type"]:
        pairs |= {key: (ours.get(key), theirs.get(key)) for key in ("minLength", "maxLength", "format")}
        # Where a CRD has two patterns, the first is covered by the rule is-quantity.
        pattern = dig(theirs, "allOf", 1, "pattern") or theirs.get("pattern", "")
        if (text := _text_told_apart(ours.get("pattern", ""), pattern)) is not None:
            yield f"{where}: the patterns differ on {text!r}"
    yield from (
        f"{where}: {key} is {here} here, and {there} in the CRD"
        for key, (here, there) in pairs.items()
        if here != there
    )
    has_rules = any("oldSelf" not in rule["rule"] for rule in theirs.get("x-kubernetes-validations", []))
    if has_rules and "x-rules" not in ours and "x-rules" not in ours.get("items", {}):
        yield f"{where}: the CRD has rules, and no x-rules stand for them"
    own, other = ours.get("properties", {}), theirs.get("properties", {})
    yield from (
        f"{where}.{name}: only {'here' if name in own else 'in the CRD'}" for name in sorted(own.keys() ^ other.keys())
    )
    for name in (name for name in own if name in other and not own[name].get("x-opaque")):
        yield from differences(own[name], other[name], f"{where}.{name}")
    for key in (key for key in ("items", "additionalProperties") if key in ours and type(theirs.get(key)) is dict):
        yield from differences(ours[key], theirs[key], f"{where}[]")
