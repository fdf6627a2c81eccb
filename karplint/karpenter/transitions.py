"""The CRDs' rules on what an update may change."""

from collections.abc import Iterator

from karplint.karpenter import releases
from karplint.karpenter.releases import Release
from karplint.kube import KeyPath, Object, Violation, api_of, dig, is_placeholder, mapping, show


def violations(old: Object, new: Object, release: Release) -> Iterator[Violation]:
    """Both objects are defaulted, and in the version that is applied."""
    before, after = mapping(old, "spec"), mapping(new, "spec")
    fixed: list[KeyPath] = []
    if new["kind"] == "EC2NodeClass" and release in releases.ROLE_IS_IMMUTABLE:
        fixed.append(("spec", "role"))
        if ("role" in before) != ("role" in after):
            yield Violation(
                ("spec", "role" if "role" in after else "instanceProfile"),
                "cannot take the other's place: a class keeps to role or to instanceProfile",
            )
    elif new["kind"] == "NodePool":
        if release in releases.CLASS_KIND_IS_IMMUTABLE:
            fixed += [("spec", "template", "spec", "nodeClassRef", key) for key in ("group", "kind")]
        if ("replicas" in before) != ("replicas" in after):
            yield Violation(("spec", "replicas"), "cannot be added or removed: a pool stays static or dynamic")
    elif new["kind"] == "NodeClaim" and api_of(new)[1] == "v1":
        changed = [key for key in {**before, **after} if (before.get(key) or None) != (after.get(key) or None)]
        yield from (Violation(("spec", key), "cannot be changed, as a claim's spec is fixed") for key in changed)
    for path in fixed:
        values = dig(old, *path), dig(new, *path)
        if None not in values and values[0] != values[1] and not any(map(is_placeholder, values)):
            yield Violation(path, f"cannot be changed from {show(values[0])}")
