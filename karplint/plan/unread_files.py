"""Decides whether a changed file may reach pools in a way that no source shows."""

import os
from collections.abc import Iterator

from karplint.index.entry import Entry
from karplint.inventory.difference import ChangedFile
from karplint.inventory.mentions import Mentions
from karplint.plan import circumstances
from karplint.plan.changed_text import ChangedText
from karplint.plan.reach import Doubt, Reach
from karplint.snapshot.listing import has_manifest_or_code_name
from karplint.sources.manifest import REGISTERED_CLUSTERS, Bundle

_CLUSTER_SECRET = "argocd.argoproj.io/secret-type"


def doubts(file: ChangedFile, readers: list[Entry], reach: Reach) -> Iterator[Doubt]:
    side = reach.difference.after
    if (
        side.is_own(file.path)
        or side.is_excluded(file.path)
        or not has_manifest_or_code_name(os.path.basename(file.name))
    ):
        return
    text = ChangedText(file, reach.difference)
    if text.sets_the_kubernetes_version():
        yield from _a_new_kubernetes(file, reach)
    if _CLUSTER_SECRET in text.whole and text.lines:
        for entry in reach.entries:
            if REGISTERED_CLUSTERS in entry.bundle.unseen_inputs and _concerns_pools(entry, reach):
                yield Doubt([file], f"it registers a cluster for {entry.bundle.label}", reach.pools_of(entry))
    if not readers and text.lines:
        found = list(_by_sources_that_may_read_it(file, text, reach))
        if not found and (text.names_pools() or text.is_named_after_pools()):
            found = [
                Doubt([file], "it names Karpenter or its pools, and no source that karplint follows reads it", set())
            ]
        yield from found


def _a_new_kubernetes(file: ChangedFile, reach: Reach) -> Iterator[Doubt]:
    if any(one.before and one.before.settings.kubernetes != one.after.settings.kubernetes for one in reach.changes):
        return  # The configuration says so too, and the plan shows the effect.
    following = {
        (change, pool.name)
        for change in reach.changes
        for pool in change.after.pools
        if circumstances.effect_of_a_new_kubernetes(pool, change.after)
    }
    if following:
        why = "it may change the Kubernetes version, which replaces the nodes of every class with an alias"
        yield Doubt([file], why, following & reach.pools_reading([file]))


def _by_sources_that_may_read_it(file: ChangedFile, text: ChangedText, reach: Reach) -> Iterator[Doubt]:
    for entry in (entry for entry in reach.entries if _concerns_pools(entry, reach)):
        bundle, pools = entry.bundle, reach.pools_of(entry)
        if {file.earlier_path, file.path} & bundle.spare_files:
            yield Doubt([file], f"it lies in the chart of {bundle.label}, and nothing here says who uses it", pools)
        elif text.sets_variables and text.names_any(bundle.variables):
            yield Doubt(
                [file], f"it may set variables of {bundle.label}, and Terraform is given it only by name", pools
            )
        elif any(gap.reason.leaves_input_unchecked for gap in bundle.gaps) and _mentions(bundle).may_name(file.name):
            yield Doubt([file], f"{bundle.label} may read it, and was not fully read", pools)
    for gap in reach.difference.after.index.gaps:
        if gap.may_hide_pools and Mentions(gap.position.source.searchable_text).may_name(file.name):
            yield Doubt([file], f"{gap.position.source.name} may read it, and was not read", reach.without_a_class)


def _concerns_pools(entry: Entry, reach: Reach) -> bool:
    return bool(reach.pools_of(entry)) or entry.has_install or any(gap.shows_pools for gap in entry.bundle.gaps)


def _mentions(bundle: Bundle) -> Mentions:
    if bundle.declared_by:
        return Mentions(str(bundle.declared_by.obj))
    return Mentions(" ".join(dict.fromkeys(gap.position.source.searchable_text for gap in bundle.gaps)))
