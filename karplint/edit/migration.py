"""Moves pools and classes to v1. A class and its pools go together, or not at all."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from karplint.edit import draft, surgery, to_v1
from karplint.edit.draft import Draft, FileChange
from karplint.edit.surgery import CannotEdit
from karplint.edit.targets import is_writable
from karplint.edit.to_v1 import CLAIM, NeedsAPerson
from karplint.engine.survey import Request, Survey, survey
from karplint.errors import KarplintError
from karplint.inventory import history, kubelets
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import conversion, kubelet, releases, wire
from karplint.kube.metadata import annotation
from karplint.kube.objects import Object, dig, is_placeholder, mapping
from karplint.plan import planner
from karplint.plan.planner import ClusterPlan
from karplint.sources.text import Address
from karplint.yamlio.patches import Patch, Put, Remove, patched

_POOL_KUBELET, _CLASS_KUBELET = kubelet.field_path("NodePool"), kubelet.field_path("EC2NodeClass")
_V1BETA1_HOP_LIMIT = 2


@dataclass
class Migration:
    changes: list[FileChange] = field(default_factory=list)
    plans: list[ClusterPlan] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    """To run once the change has synced."""
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Family:
    """A class, if it is in sight, and its pools."""

    cluster: Cluster
    node_class: Resource | None
    pools: list[Resource]
    patches: dict[Resource, list[Patch]] = field(default_factory=dict)
    copies: list[list[Patch]] = field(default_factory=list)
    """For each class to split off, the patches that make it from the original."""
    notes: list[str] = field(default_factory=list)
    refusal: str = ""

    @property
    def members(self) -> list[Resource]:
        return [*filter(None, [self.node_class]), *self.pools]


def migrate(request: Request) -> Migration:
    with survey(request) as before:
        result = Migration(refusals=list(_out_of_scope(before)))
        families = _wanted([each for cluster in before.clusters for each in _families(cluster)], before)
        taken = {cluster: {each.name for each in cluster.classes} for cluster in before.clusters}
        for family in families:
            try:
                _prepare(family, before, taken[family.cluster])
            except NeedsAPerson as reason:
                family.refusal = str(reason)
        written = _write(families)
        result.refusals += dict.fromkeys(family.refusal for family in families if family.refusal)
        result.changes = draft.changes(written.originals, written.texts())
        for family in (each for each in families if not each.refusal):
            result.commands += _commands(family, len(before.clusters) > 1)
            result.notes += family.notes
        with survey(request, written.texts()) as after:
            if broken := {gap.message for gap in after.gaps()} - {gap.message for gap in before.gaps()}:
                raise KarplintError(f"nothing was changed, because after the migration {min(broken)}")
            history.attach_before(after.clusters, before.clusters)
            result.plans = planner.plan(after.clusters)
    return result


def _out_of_scope(surveyed: Survey) -> Iterator[str]:
    for gap in surveyed.gaps():
        if gap.may_hide_pools and any(map(surveyed.was_asked_for, [gap.position.source.path, *gap.inputs])):
            yield f"{gap.position}: {gap.message}"
    for resource in dict.fromkeys(each for cluster in surveyed.clusters for each in cluster.resources):
        version = resource.manifest.version
        if not any(map(surveyed.was_asked_for, resource.manifest.origin.inputs())) or resource.kind == "NodeOverlay":
            continue
        if version.startswith("v1alpha"):
            yield _about(resource, "the alpha kinds must first be rewritten as NodePool and EC2NodeClass")
        elif version == "v1beta1" and not resource.is_aws:
            yield _about(resource, "it belongs to another provider")
        elif resource.kind == "NodeClaim" and _needs_work(resource):
            yield _about(resource, "Karpenter creates and converts its claims itself; take it out of Git")


def _families(cluster: Cluster) -> list[_Family]:
    by_class = {node_class: _Family(cluster, node_class, []) for node_class in cluster.classes}
    orphans = []
    for pool in (each for each in cluster.pools if each.is_aws):
        if node_class := cluster.class_of(pool):
            by_class[node_class].pools.append(pool)
        else:
            orphans.append(_Family(cluster, None, [pool]))
    return [*by_class.values(), *orphans]


def _wanted(families: list[_Family], surveyed: Survey) -> list[_Family]:
    """Those with a member in the given files, and those of other clusters that share an object with them."""
    shared = {
        member.manifest.address() or member
        for family in families
        if any(surveyed.was_asked_for(path) for each in family.members for path in each.manifest.origin.inputs())
        for member in family.members
    }
    return [
        family for family in families if any((each.manifest.address() or each) in shared for each in family.members)
    ]


def _needs_work(resource: Resource) -> bool:
    has_annotation = any(
        annotation(resource.manifest.obj, key) is not None for key in conversion.COMPATIBILITY_ANNOTATIONS
    )
    return resource.manifest.version == "v1beta1" or has_annotation


def _about(resource: Resource, words: str) -> str:
    return f"{resource} ({resource.manifest.locate()}): {words}"


def _prepare(family: _Family, surveyed: Survey, taken_names: set[str]) -> None:
    for member in family.members:
        try:
            family.patches[member] = list(_own_patches(member, family.cluster, surveyed))
        except NeedsAPerson as reason:
            others = f"; {', '.join(str(each) for each in family.members if each is not member)} must wait for it" * (
                len(family.members) > 1
            )
            raise NeedsAPerson(_about(member, f"{reason}{others}")) from None
    _move_kubelets(family, surveyed, taken_names)
    results = [
        *family.patches.items(),
        *((family.node_class, patches) for patches in family.copies if family.node_class),
    ]
    for member, patches in results:
        if patches:
            _verify(member, patches, surveyed)


def _own_patches(resource: Resource, cluster: Cluster, surveyed: Survey) -> Iterator[Patch]:
    if not _needs_work(resource):
        return
    address, obj = _address(resource, surveyed), resource.manifest.obj
    if resource.evidence and resource.release not in releases.SERVES_V1:
        raise NeedsAPerson(f"{resource.karpenter} does not serve v1; upgrade to {releases.LAST_CONVERTING} first")
    yield from to_v1.annotation_patches(obj)
    if resource.manifest.version == "v1beta1" and resource.kind == "NodePool":
        yield from to_v1.pool_patches(obj, Draft().lines_at(address, ("spec", "disruption", "expireAfter")))
    elif resource.manifest.version == "v1beta1":
        running = cluster.live.find(resource.kind, resource.name, resource.manifest) if cluster.live else None
        hop_limit = dig(running.manifest.obj, "spec", "metadataOptions", "httpPutResponseHopLimit") if running else None
        yield from to_v1.class_patches(obj, hop_limit or _V1BETA1_HOP_LIMIT)


def _move_kubelets(family: _Family, surveyed: Survey, taken_names: set[str]) -> None:
    hidden = next(
        (
            gap
            for gap in surveyed.gaps()
            if gap.may_hide_pools and family.node_class and family.node_class.name in gap.position.source.text
        ),
        None,
    )
    carriers = {pool: carried for pool in family.pools if (carried := kubelets.after_sync(pool, family.cluster))}
    node_class = family.node_class
    in_class = (
        mapping(node_class.manifest.obj, *_CLASS_KUBELET) if node_class and node_class.manifest.version == "v1" else {}
    )
    groups: list[tuple[Object, list[Resource]]] = []
    for pool in family.pools:
        settings = carriers[pool].settings if pool in carriers else in_class
        if settings is None:
            raise NeedsAPerson(_about(pool, "its kubelet settings cannot be read; run karplint check"))
        if pool in carriers and pool.evidence and pool.release not in releases.STORES_V1:
            raise NeedsAPerson(
                _about(
                    pool, f"{pool.karpenter} drops a class's kubelet block; upgrade to {releases.LAST_CONVERTING} first"
                )
            )
        if settings and not node_class:
            raise NeedsAPerson(
                _about(
                    pool,
                    f"its kubelet settings must move to EC2NodeClass {pool.class_name}, "
                    "which is not in sight, or is defined twice",
                )
            )
        same = next((pools for other, pools in groups if kubelet.meaning(other) == kubelet.meaning(settings)), None)
        if same is None:
            groups.append((settings, same := []))
        same.append(pool)
    # Repointing a pool replaces its nodes, so the class stays with those that use it as it is, or with the most.
    groups.sort(key=lambda group: (kubelet.meaning(group[0]) != kubelet.meaning(in_class), -len(group[1])))

    moved_as_text = set()
    as_v1 = list(family.patches[node_class]) if node_class else []
    for index, (settings, pools) in enumerate(groups if node_class else ()):
        assert node_class
        if kubelet.meaning(settings) == kubelet.meaning(in_class):
            continue
        if hidden:
            raise NeedsAPerson(
                _about(
                    node_class,
                    f"{hidden.position.source.name} was not read, and may hold a pool that would get its new settings",
                )
            )
        put = _class_block(settings, pools[0], surveyed)
        moved_as_text |= {pools[0]} if put.lines else set()
        patches = [put if settings else Remove(_CLASS_KUBELET)]
        if index:
            name = _free_name(f"{node_class.name}-{pools[0].name}", taken_names)
            family.copies.append([*as_v1, Put(("metadata", "name"), name), *patches])
            for pool in pools:
                family.patches[pool].append(Put((*CLAIM, "nodeClassRef", "name"), name))
            family.notes.append(
                f"{node_class} is split, as its pools' kubelet settings differ: "
                f"{', '.join(each.name for each in pools)} now use {name}"
            )
        else:
            family.patches[node_class] += patches
            if ignored := kubelet.differing(in_class, settings):
                family.notes.append(
                    f"{node_class} had kubelet settings that no pool used, and they are replaced: {', '.join(ignored)}"
                )
    for pool in family.pools:
        if pool.manifest.version == "v1beta1" and "kubelet" in mapping(pool.manifest.obj, *CLAIM):
            family.patches[pool].append(Remove(_POOL_KUBELET, keep_comments=pool not in moved_as_text))


def _class_block(settings: Object, pool: Resource, surveyed: Survey) -> Put:
    """The pool's own text where it has some, so that its spelling and comments move too."""
    written = mapping(pool.manifest.obj, *_POOL_KUBELET) if pool.manifest.version == "v1beta1" else {}
    value = {name: written.get(name, each) for name, each in settings.items()}
    value |= {
        name: {key: str(each) for key, each in mapping(settings, name).items()}
        for name in wire.RESERVED
        if name in value
    }
    lines = Draft().lines_at(_address(pool, surveyed), _POOL_KUBELET) if written and value == written else ()
    return Put(_CLASS_KUBELET, value, after="subnetSelectorTerms", lines=lines)


def _free_name(wanted: str, taken: set[str]) -> str:
    """A class's name becomes a label value, so it must stay short."""
    stem = name = wanted if is_placeholder(wanted) else wanted[:59].rstrip("-.")
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    taken.add(name)
    return name


def _address(resource: Resource, surveyed: Survey) -> Address:
    address, obj = resource.manifest.address(), resource.manifest.obj
    if not address or not is_writable(address, surveyed):
        raise NeedsAPerson("it comes from a template or a pipe, which karplint cannot edit")
    written = dig(address.source.documents[address.document].data, *address.path)
    paths = (("spec",), ("metadata", "name"), kubelet.ANNOTATION_PATH)
    if not all(_is_written_as(dig(obj, *path), dig(written, *path)) for path in paths):
        raise NeedsAPerson("an overlay changes it, and its patches must be migrated with it")
    return address


def _is_written_as(rendered: Any, written: Any) -> bool:
    if type(rendered) is dict and type(written) is dict:
        return all(_is_written_as(rendered.get(key), written.get(key)) for key in rendered.keys() | written.keys())
    if type(rendered) is list and type(written) is list:
        return len(rendered) == len(written) and all(map(_is_written_as, rendered, written))
    return rendered == written or is_placeholder(written)


def _verify(resource: Resource, patches: list[Patch], surveyed: Survey) -> None:
    obj = resource.manifest.obj
    try:
        _address(resource, surveyed)
        for patch in patches:
            obj = patched(obj, patch)
    except (NeedsAPerson, LookupError) as reason:
        raise NeedsAPerson(
            _about(
                resource,
                str(reason) if isinstance(reason, NeedsAPerson) else "it is not valid v1beta1; run karplint check",
            )
        ) from None
    if errors := resource.admit(obj, releases.NEWEST).errors:
        raise NeedsAPerson(_about(resource, f"as v1 it would be refused: {errors[0]}"))


def _write(families: list[_Family]) -> Draft:
    """Drafts the families that can go. A file that several clusters use is edited only if all of them agree."""
    while True:
        wishes: dict[Address, list[tuple[_Family, Resource]]] = {}
        for family in families:
            for member in family.members:
                if address := member.manifest.address():
                    wishes.setdefault(address, []).append((family, member))
        written, refused = Draft(), sum(bool(family.refusal) for family in families)
        for address, users in wishes.items():
            edits = [
                None if family.refusal else (family.patches[member], family.copies * (member is family.node_class))
                for family, member in users
            ]
            family, member = users[0]
            try:
                if any(edit != edits[0] for edit in edits) and any(edit and any(edit) for edit in edits):
                    raise CannotEdit("several clusters use it, and they do not all need the same edit")
                if edits[0] and any(edits[0]):
                    written.put(address, _new_text(written, address, *edits[0]))
            except CannotEdit as reason:
                for family, member in users:
                    family.refusal = family.refusal or _about(member, str(reason))
        if sum(bool(family.refusal) for family in families) == refused:
            return written


def _new_text(written: Draft, address: Address, patches: list[Patch], copies: list[list[Patch]]) -> str:
    text, newline = written.patched(address, patches), draft.newline_of(address.source)
    if copies and (address.path or re.match(r"\s*[{\[]", text)):
        raise CannotEdit("it must be split, which karplint does only for a YAML document of its own")
    split_off = []
    for copy in copies:
        # Each starts from a text that ends in a line break, so that it can stand before another.
        each = written.text_at(address).removesuffix(newline) + newline
        for patch in copy:
            each = surgery.apply(each, patch, newline)
        split_off.append(each)
    return f"---{newline}".join([text, *split_off] if text.endswith("\n") else [*split_off, text])


def _commands(family: _Family, name_the_cluster: bool) -> Iterator[str]:
    """The webhook wrote these annotations, so no sync removes them."""
    live = family.cluster.live
    for member in family.members:
        running = live.find(member.kind, member.name, member.manifest) if live else None
        keys = [
            key
            for key in conversion.COMPATIBILITY_ANNOTATIONS
            if running and annotation(running.manifest.obj, key) is not None
        ]
        if member.manifest.version == "v1beta1" and member.kind == "NodePool":
            keys += [kubelet.ANNOTATION] * (kubelets.in_manifest(member) is not None) + [conversion.CLASS_REFERENCE]
        elif dig(member.manifest.obj, "spec", "amiFamily") == "Ubuntu":
            keys.append(conversion.UBUNTU)
        if keys:
            command = shlex.join(
                [
                    "kubectl",
                    "annotate",
                    f"{member.kind.lower()}/{member.name}",
                    *(f"{key}-" for key in dict.fromkeys(keys)),
                ]
            )
            yield command + f"  # in {family.cluster.name}" * name_the_cluster
