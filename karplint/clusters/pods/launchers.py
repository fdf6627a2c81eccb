"""Hands a cluster's pools to the scheduler, with their classes, overlays and the settings of the install."""

from collections.abc import Iterable, Iterator, Sequence

from karplint.capacity import overlays
from karplint.capacity.overlays import NodeOverlay
from karplint.capacity.pools import CLAIM, LABELS, Launcher, unknown_setup
from karplint.capacity.prices import USUAL_SPOT_SHARE
from karplint.capacity.settings import Settings
from karplint.clusters import kubelets
from karplint.clusters.cluster import Cluster
from karplint.clusters.resource import Resource
from karplint.karpenter import Release, kubelet, node_setup, releases
from karplint.karpenter.node_setup import NodeSetup
from karplint.kube import Object, dig
from karplint.model import Manifest, Reach

_LISTS_OF_A_POOL = (LABELS, (*CLAIM, "requirements"), (*CLAIM, "taints"))
_LISTS_OF_A_CLASS = (("spec", "kubelet"), ("spec", "blockDeviceMappings"), ("spec", "amiSelectorTerms"))


def launchers_of(cluster: Cluster) -> dict[Resource, Launcher]:
    """Each pool as the scheduler holds it."""
    return cluster.derived(_launchers)


def _launchers(cluster: Cluster) -> dict[Resource, Launcher]:
    settings = settings_of(cluster)
    added = overlays_in_effect(cluster.of_kind("NodeOverlay"), settings, cluster.release)
    return {pool: launcher_of(pool, cluster.any_class_of(pool), settings, added) for pool in cluster.pools}


def overlays_in_effect(listed: list[Manifest], settings: Settings, release: Release) -> list[NodeOverlay]:
    is_served = settings.applies_overlays and release in releases.SERVES_OVERLAYS
    return overlays.strongest_first(found.obj for found in listed if is_served)


def settings_of(cluster: Cluster) -> Settings:
    saved, prices = cluster.settings.instance_types, cluster.settings.prices
    install = cluster.install or (cluster.nearest.install if cluster.nearest else None)
    return Settings.of_controller(install.env if install else {})._replace(
        spot_share=cluster.settings.spot_share or USUAL_SPOT_SHARE,
        catalogue=saved.catalogue if saved else None,
        prices=prices.prices if prices else None,
        trusts_unknown_types=True,
    )


def launcher_of(
    pool: Resource, node_class: Resource | None, settings: Settings, added: Sequence[NodeOverlay] = ()
) -> Launcher:
    if not pool.provider.is_aws:
        # The settings of the install are not this provider's.
        settings = Settings(
            catalogue=settings.catalogue,
            prices=settings.prices,
            spot_share=settings.spot_share,
            trusts_unknown_types=True,
        )
    obj = _as_read(pool)
    if obj is None:
        return Launcher.stand_in(pool.name, pool.provider, pool.release, settings)
    launcher = Launcher(obj, _setup(pool, node_class), pool.provider, pool.release, settings, added)
    launcher.may_give_any_label |= any(map(pool.manifest.is_unsettled, _LISTS_OF_A_POOL))
    return launcher


def built_in_pools(pools: Iterable[Launcher]) -> Iterator[Launcher]:
    """The pools that a provider may add by itself."""
    for provider, example in {pool.provider: pool for pool in pools}.items():
        for name, allowed, taint in provider.built_in_pools:
            claim = {
                "requirements": [{"key": key, "operator": "In", "values": list(values)} for key, values in allowed],
                "taints": [{"key": taint, "effect": "NoSchedule"}] if taint else [],
            }
            obj = {"metadata": {"name": name}, "spec": {"template": {"spec": claim}}}
            yield Launcher(obj, unknown_setup(provider), provider, example.release, example.settings)


def _as_read(resource: Resource) -> Object | None:
    """With its placeholders. None if the cluster may hold something else under its name."""
    if not resource.admitted or resource.manifest.is_in_doubt(Reach.SETTINGS):
        return None
    return resource.as_meant if resource.admission.has_gaps else resource.admitted


def _setup(pool: Resource, node_class: Resource | None) -> NodeSetup:
    if pool.provider.node_setup is None:
        return node_setup.UNKNOWN
    obj = _as_read(node_class) if node_class else None
    if node_class is None or obj is None or any(map(node_class.manifest.is_unsettled, _LISTS_OF_A_CLASS)):
        return unknown_setup(pool.provider)
    carried = kubelets.in_manifest(pool)
    if carried and carried.settings is None:
        return unknown_setup(pool.provider)
    own = carried.settings if carried else None
    if pool.manifest.version == "v1beta1" and pool.admission.has_gaps:
        own = dig(pool.as_meant, *kubelet.field_path(pool.kind))
    return pool.provider.node_setup(obj.get("spec"), kubelet.effective(own, dig(obj, "spec", "kubelet"), pool.release))
