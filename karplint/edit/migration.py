"""Moves pools and classes to v1. A class and its pools go together, or not at all."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from karplint.change import history
from karplint.change.change import Change
from karplint.change.edits import has_unknown_hop_limit
from karplint.clusters import Cluster, Resource, kubelets
from karplint.edit import to_v1
from karplint.edit.families import Family, about, address_of, families_of, is_editable
from karplint.edit.kubelet_move import move_kubelets
from karplint.edit.to_v1 import NeedsAPerson
from karplint.edit.vanished import first_vanished
from karplint.karpenter import conversion, kubelet, releases
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube import annotation, dig
from karplint.kube.yaml import surgery
from karplint.kube.yaml.patches import Patch, patched
from karplint.kube.yaml.surgery import CannotEdit
from karplint.loading.config.request import Request
from karplint.loading.survey import Survey, survey
from karplint.model import Address, Doubt, Reach, draft
from karplint.model.draft import Draft, FileChange
from karplint.planning import planner
from karplint.planning.result import Plan
from karplint.sources.deployers.terraform import KEEP_IT_THROUGH_A_NEW_VERSION
from karplint.sources.session import Session
from karplint.system import KarplintError, grouped

_V1BETA1_HOP_LIMIT = 2


@dataclass
class Migration:
    changes: list[FileChange] = field(default_factory=list)
    plan: Plan = field(default_factory=lambda: Plan([]))
    commands: list[str] = field(default_factory=list)
    """To run once the change has synced."""
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    migrated: list[Resource] = field(default_factory=list)
    """The pools and classes in the input that are v1 now, and need nothing more."""
    not_editable: list[Family] = field(default_factory=list)
    """The families that were refused because a member is rendered rather than written out."""


def migrate(request: Request, session: Session) -> Migration:
    # Pools and overlays outside the given paths may depend on what is migrated.
    request = replace(request, whole_repository=True)
    before = survey(request, session).load()
    families = _prepared_families(before)
    while True:
        written = _write(families)
        after = survey(request, session.with_edits(written.texts())).load()
        if not _refuse_the_harmful(families, before, after):
            break
    result = Migration(draft.changes(written.originals, written.texts()), _plan(before, after))
    result.refusals = [*_out_of_scope(before), *dict.fromkeys(family.refusal for family in families if family.refusal)]
    for family in families:
        result.notes += _notes_on_terraform(family)
        if not family.refusal:
            result.commands += _commands(family, name_the_cluster=len(before.clusters) > 1)
            result.notes += [*family.notes, *_notes_on_hop_limit(family)]
        elif not all(is_editable(member, before) for member in family.members):
            result.not_editable.append(family)
    result.migrated = [
        resource
        for cluster in after.clusters
        for resource in cluster.resources
        if resource.kind in ("NodePool", "EC2NodeClass")
        and resource.manifest.version == "v1"
        and not _needs_work(resource)
    ]
    return result


def _prepared_families(surveyed: Survey) -> list[Family]:
    changes = [*surveyed.changes, *surveyed.left_out]
    families = _wanted([family for change in changes for family in families_of(change)], surveyed)
    taken_names = {change: {node_class.name for node_class in change.after.classes} for change in changes}
    for family in families:
        try:
            _prepare(family, surveyed, taken_names[family.change])
        except NeedsAPerson as reason:
            family.refusal = str(reason)
    return families


def _plan(before: Survey, after: Survey) -> Plan:
    live = {change.after: change.live for change in after.changes}
    changes = [one for one in history.changes_between(before.clusters, after.clusters) if after.asked_for(one.after)]
    return planner.plan([replace(change, live=live[change.after], is_a_migration=True) for change in changes])


def _notes_on_terraform(family: Family) -> Iterator[str]:
    for member in family.members:
        bundle = member.manifest.bundle
        if "apiVersion" in bundle.installation.identity and member.manifest.version == "v1beta1":
            loss = "all of its nodes go at once" if member.kind == "NodePool" else "its pools launch nothing meanwhile"
            yield (
                f"{member} is applied by {bundle.label}. With another apiVersion, Terraform deletes it first, "
                f"and {loss}; {KEEP_IT_THROUGH_A_NEW_VERSION}"
            )


def _notes_on_hop_limit(family: Family) -> Iterator[str]:
    node_class = family.node_class
    if node_class and has_unknown_hop_limit(node_class) and not family.change.running(node_class):
        why = "which it has if it was created before 1.0; with --live, the running value is kept"
        yield f"{node_class} gets httpPutResponseHopLimit: {_V1BETA1_HOP_LIMIT}, {why}"


def _refuse_the_harmful(families: list[Family], before: Survey, after: Survey) -> bool:
    """Reads the result back. Refuses each family that breaks a build or loses a value, and returns whether any did."""
    edited = [family for family in families if not family.refusal and any(family.patches.values())]
    known = {gap.message for gap in before.current.gaps()}
    failures = [gap for gap in after.current.gaps() if gap.is_failure_to_read and gap.reaches(Reach.OBJECTS)]
    results = {
        _key(resource): (resource, cluster) for cluster in after.current.clusters for resource in cluster.resources
    }
    for family in edited:
        for member in family.members:
            family.refusal = family.refusal or _harm_to(member, failures, known, results.get(_key(member)))
    if any(family.refusal for family in edited):
        return True
    if broken := {gap.message for gap in failures} - known:
        raise KarplintError(f"nothing was changed, because after the migration {min(broken)}")
    return False


def _key(resource: Resource) -> tuple[str, str, str]:
    lineage = [f"{bundle.label} {bundle.destination}" for bundle in resource.manifest.bundle.lineage()]
    return " ".join(lineage), resource.kind, resource.name


def _harm_to(member: Resource, failures: list[Doubt], known: set[str], result: tuple[Resource, Cluster] | None) -> str:
    address = member.manifest.address()
    for gap in failures:
        if address and address.source.path in gap.inputs:
            if gap.message in known:
                return about(member, f"a build that uses it cannot be tried: {gap.position}: {gap.message}")
            return about(member, f"after the migration a build fails: {gap.position}: {gap.message}")
    if result is None:
        return about(member, "after the migration it would no longer be delivered")
    migrated, cluster = result
    node_class = cluster.class_of(migrated) if migrated.kind == "NodePool" else None
    lost = first_vanished(member.manifest.obj, migrated.manifest.obj, node_class.manifest.obj if node_class else None)
    if not lost:
        return ""
    return about(member, f"the migration would lose {lost}; run karplint check, and look for a patch that sets it")


def _out_of_scope(surveyed: Survey) -> Iterator[str]:
    for gap in surveyed.gaps():
        if gap.may_hide_pools and surveyed.covers_gap(gap):
            yield f"{gap.position}: {gap.message}"
    for resource in (resource for cluster in surveyed.clusters for resource in cluster.resources):
        version = resource.manifest.version
        if not surveyed.covers(resource.manifest) or resource.kind == "NodeOverlay":
            continue
        if version.startswith("v1alpha"):
            yield about(resource, "the alpha kinds must first be rewritten as NodePool and EC2NodeClass")
        elif resource.kind not in KINDS_WITH_SCHEMAS:
            yield about(resource, "Karpenter has no such kind; run karplint check")
        elif version == "v1beta1" and not resource.provider.converts:
            yield about(resource, "it belongs to another provider")
        elif resource.kind == "NodeClaim" and _needs_work(resource):
            yield about(resource, "Karpenter creates and converts its claims itself; take it out of Git")


def _wanted(families: list[Family], surveyed: Survey) -> list[Family]:
    """The families with a member in the given files, and those of other clusters that share an object with one."""
    left_out = set(surveyed.left_out)

    def places(family: Family) -> set[Address | Resource]:
        return {member.manifest.address() or member for member in family.members}

    asked = [family for family in families if any(surveyed.covers(member.manifest) for member in family.members)]
    shared = {place for family in asked if family.change not in left_out for place in places(family)}
    return [family for family in families if not shared.isdisjoint(places(family))]


def _needs_work(resource: Resource) -> bool:
    return resource.manifest.version == "v1beta1" or bool(_compatibility_annotations(resource))


def _compatibility_annotations(resource: Resource) -> list[str]:
    return [key for key in conversion.COMPATIBILITY_ANNOTATIONS if annotation(resource.manifest.obj, key) is not None]


def _prepare(family: Family, surveyed: Survey, taken_names: set[str]) -> None:
    for member in family.members:
        try:
            family.patches[member] = list(_own_patches(member, family.change, surveyed))
        except NeedsAPerson as reason:
            others = ", ".join(str(other) for other in family.members if other is not member)
            why = f"{reason}; {others} must wait for it" if others else str(reason)
            raise NeedsAPerson(about(member, why)) from None
    move_kubelets(family, surveyed, taken_names)
    outsiders = [pool for pool in family.pools if not surveyed.covers(pool.manifest)]
    if outsiders and family.node_class and any(family.patches.values()):
        why = f"{outsiders[0]} ({outsiders[0].manifest.locate()}) uses it too, and is outside the given paths"
        raise NeedsAPerson(about(family.node_class, f"{why}; name that file as well"))
    for member, patches in family.patches.items():
        if patches:
            _verify(member, patches, surveyed)
    if family.node_class:
        for patches in family.copies:
            _verify(family.node_class, patches, surveyed)


def _own_patches(resource: Resource, change: Change, surveyed: Survey) -> Iterator[Patch]:
    if not _needs_work(resource):
        return
    address, obj = address_of(resource, surveyed), resource.manifest.obj
    if resource.evidence and resource.release not in releases.SERVES_V1:
        raise NeedsAPerson(f"{resource.karpenter} does not serve v1; upgrade to {releases.LAST_CONVERTING} first")
    yield from to_v1.annotation_patches(obj)
    if resource.manifest.version == "v1beta1" and resource.kind == "NodePool":
        yield from to_v1.pool_patches(obj, Draft().lines_at(address, ("spec", "disruption", "expireAfter")))
    elif resource.manifest.version == "v1beta1":
        running = change.running(resource)
        hop_limit = dig(running.manifest.obj, *to_v1.HOP_LIMIT) if running else None
        yield from to_v1.class_patches(obj, hop_limit or _V1BETA1_HOP_LIMIT)


def _verify(resource: Resource, patches: list[Patch], surveyed: Survey) -> None:
    obj = resource.manifest.obj
    try:
        address_of(resource, surveyed)
        for patch in patches:
            obj = patched(obj, patch)
    except NeedsAPerson as reason:
        raise NeedsAPerson(about(resource, str(reason))) from None
    except LookupError:
        raise NeedsAPerson(about(resource, "it is not valid v1beta1; run karplint check")) from None
    if errors := resource.admit(obj, releases.NEWEST).errors:
        raise NeedsAPerson(about(resource, f"as v1 it would be refused: {errors[0]}"))


def _write(families: list[Family]) -> Draft:
    """Drafts the families that can go. A file that several clusters use is edited only if all of them agree."""
    members = ((member.manifest.address(), (family, member)) for family in families for member in family.members)
    users = grouped((address, user) for address, user in members if address)
    # One refusal can lead to the next, through an object that two families share.
    while True:
        written, refused_before = Draft(), sum(bool(family.refusal) for family in families)
        for address, sharing in users.items():
            try:
                _write_object(written, address, sharing)
            except CannotEdit as reason:
                for family, member in sharing:
                    family.refusal = family.refusal or about(member, str(reason))
        if sum(bool(family.refusal) for family in families) == refused_before:
            return written


def _write_object(written: Draft, address: Address, sharing: list[tuple[Family, Resource]]) -> None:
    edits = [family.edit_of(member) for family, member in sharing]
    if any(edit != edits[0] for edit in edits):
        raise CannotEdit("several clusters use it, and they do not all need the same edit")
    patches, copies = edits[0]
    if not patches and not copies:
        return
    text, newline = written.patched(address, patches), draft.newline_of(address.source)
    if copies and (address.path or re.match(r"\s*[{\[]", text)):
        raise CannotEdit("it must be split, which karplint does only for a YAML document of its own")
    split_off = []
    for copy in copies:
        # Each starts from a text that ends in a line break, so that it can stand before another.
        copied = written.text_at(address).removesuffix(newline) + newline
        for patch in copy:
            copied = surgery.apply(copied, patch, newline)
        split_off.append(copied)
    written.put(address, f"---{newline}".join([text, *split_off] if text.endswith("\n") else [*split_off, text]))


def _commands(family: Family, name_the_cluster: bool) -> Iterator[str]:
    """The webhook wrote these annotations, so no sync removes them."""
    for member in family.members:
        running = family.change.running(member)
        keys = _compatibility_annotations(running) if running else []
        if member.manifest.version == "v1beta1" and member.kind == "NodePool":
            keys += [kubelet.ANNOTATION] if kubelets.in_manifest(member) is not None else []
            keys.append(conversion.CLASS_REFERENCE)
        elif dig(member.manifest.obj, "spec", "amiFamily") == "Ubuntu":
            keys.append(conversion.UBUNTU)
        if keys:
            removals = [f"{key}-" for key in dict.fromkeys(keys)]
            command = shlex.join(["kubectl", "annotate", f"{member.kind.lower()}/{member.name}", *removals])
            yield f"{command}  # in {family.change.after.name}" if name_the_cluster else command
