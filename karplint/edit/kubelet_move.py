"""Moves kubelet settings from pools to their class, and splits the class where they differ."""

from karplint.clusters import Resource
from karplint.edit.families import Family, about, address_of
from karplint.edit.to_v1 import CLAIM, NeedsAPerson
from karplint.karpenter import kubelet, releases, wire
from karplint.kube import Object, dig, has_placeholder, is_placeholder, mapping, spell
from karplint.kube.yaml.patches import Patch, Put, Remove
from karplint.loading.survey import Survey
from karplint.model.draft import Draft


def move_kubelets(family: Family, surveyed: Survey, taken_names: set[str]) -> None:
    node_class = family.node_class
    is_v1 = node_class is not None and node_class.manifest.version == "v1"
    in_class = mapping(node_class.manifest.obj, *kubelet.CLASS_PATH) if node_class and is_v1 else {}
    if node_class and not is_v1 and dig(node_class.manifest.obj, *kubelet.CLASS_PATH) is not None:
        reason = "v1beta1 ignores its kubelet block, and v1 would not; move the block to its pools, or remove it"
        raise NeedsAPerson(about(node_class, reason))
    groups = _by_settings(family, in_class)
    moved_as_text = set()
    # The class itself is edited last, as each copy starts from it.
    for index, (settings, pools) in reversed(list(enumerate(groups))):
        if not node_class or kubelet.meaning(settings) == kubelet.meaning(in_class):
            continue
        _refuse_if_pools_may_hide(node_class, surveyed)
        put = _class_block(settings, pools[0], surveyed)
        moved_as_text |= {pools[0]} if put.lines else set()
        patch = put if settings else Remove(kubelet.CLASS_PATH)
        if index:
            _split_off(family, node_class, pools, patch, _free_name(f"{node_class.name}-{pools[0].name}", taken_names))
            continue
        family.patches[node_class].append(patch)
        if unused := kubelet.differing(in_class, settings):
            family.notes.append(f"{node_class} loses kubelet settings that no pool used: {', '.join(unused)}")
    for pool in family.pools:
        if pool.manifest.version == "v1beta1" and "kubelet" in mapping(pool.manifest.obj, *CLAIM):
            family.patches[pool].append(Remove(kubelet.POOL_PATH, keep_comments=pool not in moved_as_text))


def _by_settings(family: Family, in_class: Object) -> list[tuple[Object, list[Resource]]]:
    """The pools, grouped by the settings that their nodes get. The first group keeps the class."""
    groups: list[tuple[Object, list[Resource]]] = []
    for pool in family.pools:
        settings = _settings_of(pool, family, in_class)
        same = next((pools for other, pools in groups if kubelet.meaning(other) == kubelet.meaning(settings)), None)
        if same is None:
            groups.append((settings, same := []))
        same.append(pool)
    # Repointing a pool replaces its nodes, so the class stays with those that use it as it is, or with the most.
    return sorted(groups, key=lambda group: (kubelet.meaning(group[0]) != kubelet.meaning(in_class), -len(group[1])))


def _settings_of(pool: Resource, family: Family, in_class: Object) -> Object:
    carried = family.change.kubelet_after_sync(pool)
    written = dig(pool.manifest.obj, *kubelet.POOL_PATH) if pool.manifest.version == "v1beta1" else None
    unknown = [path for path in pool.admission.unknown_paths if path[: len(kubelet.POOL_PATH)] == kubelet.POOL_PATH]
    if carried is None and written is None:
        return in_class
    if written is not None and unknown:
        reason = f"{spell(unknown[0])} is not a kubelet setting; correct it or remove it, and migrate again"
    elif carried is None or carried.settings is None:
        reason = "its kubelet settings cannot be read; run karplint check"
    elif pool.evidence and pool.release not in releases.STORES_V1:
        reason = f"{pool.karpenter} drops a class's kubelet block; upgrade to {releases.LAST_CONVERTING} first"
    elif (carried.settings or written) and not family.node_class:
        wanted = f"EC2NodeClass {pool.class_name}"
        reason = f"its kubelet settings must move to {wanted}, which was not found (or is not unique)"
    else:
        # The model leaves out a value that is a placeholder, as it cannot know it. Here it must move all the same.
        return carried.settings | {name: value for name, value in mapping(written).items() if has_placeholder(value)}
    raise NeedsAPerson(about(pool, reason))


def _refuse_if_pools_may_hide(node_class: Resource, surveyed: Survey) -> None:
    """Whatever else uses the class would get its new settings too."""
    for cluster in surveyed.current.clusters:
        if cluster.is_named:
            continue
        for pool in cluster.pools_by_class.get(None, ()):
            if pool.class_name == node_class.name:
                reason = f"{pool} ({pool.manifest.locate()}) may use it too, and would get its new kubelet settings"
                raise NeedsAPerson(about(node_class, reason))
    for gap in surveyed.gaps():
        texts = [gap.position.source.text, *(surveyed.workspace.source(path).text for path in gap.inputs)]
        if gap.may_hide_pools and any(node_class.name in text for text in texts):
            reason = f"{gap.position.source.name} was not read, and may hold a pool that would get its new settings"
            raise NeedsAPerson(about(node_class, reason))


def _split_off(family: Family, node_class: Resource, pools: list[Resource], patch: Patch, name: str) -> None:
    family.copies.insert(0, [*family.patches[node_class], Put(("metadata", "name"), name), patch])
    for pool in pools:
        family.patches[pool].append(Put((*CLAIM, "nodeClassRef", "name"), name))
    users = ", ".join(pool.name for pool in pools)
    family.notes.append(f"{node_class} is split, as its pools' kubelet settings differ: {name} is for {users}")


def _class_block(settings: Object, pool: Resource, surveyed: Survey) -> Put:
    """The pool's own text where it has some, so that its spelling and comments move too."""
    written = mapping(pool.manifest.obj, *kubelet.POOL_PATH) if pool.manifest.version == "v1beta1" else {}
    value = {name: written.get(name, setting) for name, setting in settings.items()}
    value |= {
        name: {key: str(amount) for key, amount in mapping(settings, name).items()}
        for name in wire.RESERVED
        if type(value.get(name)) is dict
    }
    lines = Draft().lines_at(address_of(pool, surveyed), kubelet.POOL_PATH) if written and value == written else ()
    return Put(kubelet.CLASS_PATH, value, after="subnetSelectorTerms", lines=lines)


def _free_name(wanted: str, taken: set[str]) -> str:
    """A class's name becomes a label value, so it must stay short."""
    stem = name = wanted if is_placeholder(wanted) else wanted[:59].rstrip("-.")
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    taken.add(name)
    return name
