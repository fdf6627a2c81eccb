"""Objects of a kind whose CRD arrives only after their own Application has synced."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.checks.problem import NAME, Problem, Related
from karplint.checks.sync import remedies
from karplint.clusters import Cluster
from karplint.clusters.argocd.deliveries import Delivery
from karplint.clusters.saved_files import KIND
from karplint.karpenter import charts
from karplint.kube import dig, shapes
from karplint.model import Bundle, Manifest
from karplint.sources.argocd import add_ons, release
from karplint.sources.deployers import argocd_marks as marks
from karplint.system import grouped

_SKIP = "SkipDryRunOnMissingResource=true"
_UNREAD = ("*", "")
"""In place of the group and the kind of CRDs that were not read."""
ON_A_NEW_CLUSTER = "That holds until the cluster has {}, as when it is built anew."


class Late(NamedTuple):
    """Objects of one Application that need the CRDs of another."""

    objects: list[Manifest]
    provider: Manifest
    """The other Application, or the one above it that is ordered."""
    is_a_child: bool


def in_a_dry_run(delivery: Delivery) -> Iterator[Problem]:
    for objects, provider, is_a_child in _late(delivery):
        failing = [one for one in objects if not (is_a_child and _skips_its_dry_run(one, delivery))]
        if not failing or not (is_a_child or _gives_up(delivery)):
            continue
        first, name = failing[0], remedies.name_of(delivery)
        problem = Problem(first, ("kind",), f"the sync of {name} fails on {first}, as the cluster lacks its kind")
        problem.assumption = ON_A_NEW_CLUSTER.format("the CRD")
        problem.related = (
            Related(provider, NAME, "brings the CRD"),
            *(Related(one, ("kind",), "the same here") for one in failing[1:]),
        )
        if is_a_child:
            problem.label = f"only its own child, {provider}, brings the CRD, and all waves get their dry run first"
            problem.help = f"give each such object the annotation {marks.SYNC_OPTIONS}: {_SKIP}"
            counts = min(delivery.argo_cd.releases or [release.ASSUMED]) >= release.SKIPS_DRY_RUNS_FOR_ALL_OBJECTS
            for_all = remedies.with_sync_option(delivery, _SKIP) if counts else None
            problem.fix, *others = (remedies.with_own_option(one, _SKIP, for_all) for one in failing)
            problem.further_fixes = tuple(
                fix._replace(target=one) for fix, one in zip(others, failing[1:], strict=True)
            )
        else:
            problem.label = f"{provider} brings the CRD, and is in a later wave"
            problem.help = f"give {provider} an earlier {marks.WAVE} than {name}"
        yield problem


def in_an_earlier_wave(delivery: Delivery) -> Iterator[Problem]:
    """Skipping the dry run does not help an object that is applied before the child exists."""
    for objects, provider, is_a_child in _late(delivery):
        step = marks.step_of(provider) if is_a_child and marks.phase_of(provider) else None
        early = [one for one in objects if step and _skips_its_dry_run(one, delivery) and marks.step_of(one) < step]
        for first in early[:1]:
            yield Problem(
                first,
                NAME,
                f"{first} is applied before {provider}, which brings its CRD",
                label="fails, so the sync never gets to the later wave",
                help=f"give {first} a later {marks.WAVE} than {provider}",
                assumption=ON_A_NEW_CLUSTER.format("the CRD"),
                related=(
                    Related(provider, NAME, "brings the CRD"),
                    *(Related(one, NAME, "the same here") for one in early[1:]),
                ),
            )


def _skips_its_dry_run(manifest: Manifest, delivery: Delivery) -> bool:
    counts = max(delivery.argo_cd.releases or [release.ASSUMED]) >= release.SKIPS_DRY_RUNS_FOR_ALL_OBJECTS
    return _SKIP in marks.sync_options(manifest) or (counts and delivery.has_option(_SKIP))


def _gives_up(delivery: Delivery) -> bool:
    """Unless its parent waits for it, an Application that was told to retry outlasts the wrong order."""
    assert delivery.application
    has_retries = dig(delivery.application.manifest.obj, "spec", "syncPolicy", "retry", "limit") not in (None, 0)
    return delivery.application.is_automatic and (delivery.argo_cd.settings.waits_for_applications or not has_retries)


def _late(delivery: Delivery) -> Iterator[Late]:
    """One for each other Application, however many kinds it brings."""
    by_provider = grouped(((one.provider, one.is_a_child), one.objects) for one in _late_by_kind(delivery))
    return (Late([one for objects in kinds for one in objects], *key) for key, kinds in by_provider.items())


def _late_by_kind(delivery: Delivery) -> Iterator[Late]:
    cluster = delivery.cluster
    providers = cluster.derived(_providers)
    for (group, kind), objects in grouped(((one.group, one.kind), one) for one in delivery.objects).items():
        bundles = [*providers.get((group, kind), ()), *providers.get((group, ""), ())]
        is_running = cluster.running and cluster.running.names_of(group, kind)
        if (
            not bundles
            or group in ("", "argoproj.io")
            or is_running
            or (group, kind) in cluster.derived(_running_kinds)
        ):
            continue
        found = [_later_one(bundle, delivery.bundle) for bundle in (*bundles, *providers.get(_UNREAD, ()))]
        if (first := found[0]) and all(found):
            yield Late(objects, *first)


def _later_one(provider: Bundle, own: Bundle) -> tuple[Manifest, bool] | None:
    """The Application that orders a source after another, and whether that is a child of the other."""
    above, theirs = own.lineage(), provider.lineage()
    shared = sum(one is other for one, other in zip(above, theirs, strict=False))
    later = theirs[shared].declared_by if 0 < shared < len(theirs) else None
    if later is None or shared == len(above):
        return (later.origin.generated_by or later, True) if later else None
    earlier = above[shared].declared_by
    # Waves order only the Applications that one sync applies.
    if not earlier or not above[shared - 1].is_delivered or earlier.origin.is_generated or later.origin.is_generated:
        return None
    return (later, False) if marks.wave_of(earlier) < marks.wave_of(later) else None


def _providers(cluster: Cluster) -> dict[tuple[str, str], list[Bundle]]:
    """By group and kind. An empty kind stands for all of a group."""

    def kinds_of(bundle: Bundle) -> Iterator[tuple[str, str]]:
        for crd in (one for one in bundle.manifests if one.kind == KIND):
            is_karpenters = crd.name in charts.CRDS
            yield (crd.name.partition(".")[2], "") if is_karpenters else shapes.kind_defined_by(crd.obj)
        yield from ((group, "") for one in add_ons.among(bundle.unfetched_charts) for group in one.groups)
        unread = [chart.name for chart in bundle.unfetched_charts if not add_ons.is_known(chart)]
        if any("crd" in name.lower() for name in (*unread, *bundle.unseen_inputs)) or (
            bundle.lacks_objects and "crd" in bundle.label.lower() and not bundle.unfetched_charts
        ):
            yield _UNREAD

    return grouped((kind, bundle) for bundle in cluster.bundles for kind in dict.fromkeys(kinds_of(bundle)))


def _running_kinds(cluster: Cluster) -> set[tuple[str, str]]:
    return {shapes.kind_defined_by(crd.obj) for crd in cluster.running.of_kind(KIND)} if cluster.running else set()
