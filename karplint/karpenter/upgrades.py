"""Which moves between two releases are safe."""

from typing import NamedTuple

from karplint.karpenter import releases
from karplint.karpenter.releases import Release
from karplint.report.findings import Severity


class Hazard(NamedTuple):
    why: str
    remedy: str
    severity: Severity = Severity.ERROR


_LAST_1_0 = releases.LAST_CONVERTING


def hazard(before: Release, after: Release, stores_only_v1: bool = False) -> Hazard | None:
    """`stores_only_v1` is evidence from the cluster that the objects have been rewritten."""
    if after < before:
        return _rollback_hazard(before, after)
    bridge = releases.RELEASES_ITS_WEBHOOKS.next_from(before)
    first_step = f"{bridge}, then " if bridge and before not in releases.RELEASES_ITS_WEBHOOKS else ""
    if before < releases.OLDEST and after not in releases.SERVES_ALPHA:
        why = "Only 0.32 serves both the alpha kinds and their successors."
        return Hazard(why, f"upgrade to {releases.LAST_PATCHES[0]} first, and move to NodePool and EC2NodeClass there")
    if before not in releases.STORES_V1 and after in releases.ONLY_V1:
        why = "Objects are stored as v1beta1, which this release cannot read. Only 1.0 rewrites them."
        return Hazard(why, f"upgrade to {first_step}{_LAST_1_0}, then {after}")
    if before not in releases.SERVES_V1 and after in releases.STORES_V1:
        return Hazard(
            f"{before} cannot convert v1 objects, so there is no way back.", f"upgrade to {first_step}{after}"
        )
    if before not in releases.STORES_V1 and after in releases.STORES_V1 and first_step:
        why = f"Webhook configurations that {before} or an older patch ever owned stay behind."
        return Hazard(why, f"upgrade to {first_step}{after}", Severity.WARNING)
    if before not in releases.REWRITES_STORED_OBJECTS and after in releases.ONLY_V1 and not stores_only_v1:
        why = f"{before} does not rewrite the objects that are stored as v1beta1, which this release cannot read."
        return Hazard(why, f"upgrade to {_LAST_1_0} first")
    return None


def may_drift_all_nodes(before: Release, after: Release) -> str | None:
    if before not in releases.HASH_IGNORES_AMOUNTS and after in releases.DRIFTS_AFTER_ROLLBACK:
        return f"{after} does not know the drift hashes that {before} wrote, and may replace every node."
    if before not in releases.HASHES_CA_BUNDLE and after in releases.HASHES_CA_BUNDLE:
        return "1.12 adds the cluster's CA bundle to the drift hash; its upgrade guide says that existing nodes drift."
    return None


def _rollback_hazard(before: Release, after: Release) -> Hazard | None:
    last_patch = next((release for release in releases.LAST_PATCHES if release.line == after.line), after)
    if before in releases.ONLY_V1 and after not in releases.STORES_V1:
        return Hazard("Only 1.0 leads back to v1beta1.", f"roll back to {_LAST_1_0} first")
    if before in releases.STORES_V1 and after not in releases.SERVES_V1:
        target = releases.SERVES_V1.next_from(after)
        return Hazard(
            f"Objects are stored as v1, which {after} cannot read.", f"roll back to {target} or a later patch"
        )
    if why := may_drift_all_nodes(before, after):
        return Hazard(why, f"roll back to {last_patch} instead")
    return None
