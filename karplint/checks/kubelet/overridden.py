"""Words the findings on kubelet settings in userData that do not reach the node."""

from collections.abc import Iterator

from karplint.capacity.catalogue import rows_of
from karplint.change.change import Change
from karplint.checks.problem import Fix, Problem, Related
from karplint.clusters import Resource, kubelets
from karplint.clusters.pods.launchers import launchers_of
from karplint.karpenter import amis, kubelet, releases
from karplint.karpenter.userdata import bottlerocket, lines, overrides
from karplint.karpenter.userdata.overrides import Fate, Lost
from karplint.kube import Object, entries, is_placeholder, mapping, show, spell, string
from karplint.kube.yaml.patches import Put
from karplint.report.findings import Severity
from karplint.system import closest

_USER_DATA = ("spec", "userData")
_OWN_TAINT = "karpenter.sh/unregistered"


def of_class(node_class: Resource, change: Change) -> Iterator[Problem]:
    spec, pools = mapping(node_class.admitted, "spec"), change.after.pools_by_class.get(node_class, [])
    blocks = _kubelet_blocks(node_class, pools, change)
    family, text = amis.effective_family(spec), string(spec, "userData")
    found: dict[str, tuple[Lost, Resource]] = {}
    for owner, block in blocks.items():
        for lost in overrides.lost_settings(family, text, block, node_class.release):
            found.setdefault(spell(lost.setting), (lost, owner))
    movable = [lost for lost, _ in found.values() if lost.fate is Fate.OWN_VALUE]
    fix = _move(node_class, family, text, movable) if list(blocks) == [node_class] else None
    for lost, owner in found.values():
        name = spell(lost.setting) if family == "Bottlerocket" else str(lost.setting[-1])
        problem = Problem(node_class.manifest, _USER_DATA, f"{name} in the userData of {node_class} has no effect")
        problem.line_in_value = lines.line_of(text, lost.setting)
        if lost.fate is Fate.OWN_VALUE:
            _explain_own_value(problem, lost, owner, pools, change)
            problem.fix = fix
        elif lost.fate is Fate.KUBELET_BLOCK:
            _explain_block(problem, lost, owner)
        elif lost.fate is Fate.UNKNOWN_KEY:
            _explain_unknown_key(problem, str(lost.setting[-1]), node_class)
        elif not _explain_the_rest(problem, lost, pools, change):
            continue
        yield problem


def _kubelet_blocks(node_class: Resource, pools: list[Resource], change: Change) -> dict[Resource, Object]:
    """The kubelet settings that nodes of a class get, by the object that gives them. Empty if they are not known."""
    written = mapping(node_class.manifest.obj, "spec").get("kubelet")
    if is_placeholder(written) or node_class.manifest.is_unsettled(("spec", "kubelet")):
        return {}
    in_class, blocks = kubelets.of_class(node_class), {}
    for pool in pools:
        carried = change.kubelet_after_sync(pool)
        if not carried or carried.settings is not None:
            block = kubelet.effective(carried.settings if carried else None, in_class, pool.release)
            is_the_pools = carried and block is carried.settings
            blocks[pool if is_the_pools or pool.manifest.version == "v1beta1" else node_class] = block
    # In v1beta1 only a pool has kubelet settings, so without one nothing is known.
    return blocks if pools or node_class.manifest.version == "v1beta1" else {node_class: in_class or {}}


def _move(node_class: Resource, family: str, text: str, movable: list[Lost]) -> Fix | None:
    """One edit for all the settings, as each would otherwise write its own userData."""
    if not movable or node_class.manifest.version != "v1" or node_class.release not in releases.STORES_V1:
        return None
    patches = [Put(("spec", "kubelet", lost.field), lost.wanted) for lost in movable]
    shorter = overrides.text_without(family, text, [lost.setting for lost in movable])
    patches += [Put(_USER_DATA, shorter)] if shorter != text else []
    return Fix(tuple(patches), "the settings take effect, and the nodes of the class are replaced")


def _explain_own_value(problem: Problem, lost: Lost, owner: Resource, pools: list[Resource], change: Change) -> None:
    if lost.field == "maxPods":
        problem.label = f"nodes get the pod limit of their instance type{_pod_limits(pools, change)}"
    else:
        problem.label = "nodes get the address of the cluster's kube-dns Service"
    problem.notes = ("Karpenter always sets this itself, after the userData, unless a kubelet block gives it.",)
    if owner.kind != "NodePool" and owner.release not in releases.STORES_V1:
        place = "the kubelet settings of each pool"
    else:
        place = f"{spell(kubelets.path_in(owner) if owner.kind == 'NodePool' else ('spec', 'kubelet'))} of {owner}"
    problem.help = f"write {lost.field}: {show(lost.wanted)} in {place}"


def _pod_limits(pools: list[Resource], change: Change) -> str:
    launchers = [launchers_of(change.after)[pool] for pool in pools]
    limits = {
        launcher.allocatable("pods", row)
        for launcher in launchers
        if launcher.offer and launcher.setup.family
        for row in rows_of(launcher.launchable)
    }
    if not limits:
        return ", such as 29 on m5.large"
    return f", which is {min(limits)}" if len(limits) == 1 else f", from {min(limits)} to {max(limits)}"


def _explain_block(problem: Problem, lost: Lost, owner: Resource) -> None:
    path = kubelets.path_in(owner) if owner.kind == "NodePool" else ("spec", "kubelet", lost.field)
    problem.label = f"nodes get {show(lost.given)}"
    problem.notes = (f"Karpenter writes {lost.field} of {owner} over it.",)
    problem.help = f"say what you want in {lost.field} of {owner}, and remove it from the userData"
    problem.related = (Related(owner.manifest, path, "this wins"),)


def _explain_unknown_key(problem: Problem, key: str, node_class: Resource) -> None:
    problem.label = "Karpenter drops it"
    problem.notes = (f"{node_class.karpenter} passes on only the keys of settings.kubernetes that it knows.",)
    problem.assumption = node_class.assumption
    if span := bottlerocket.ADDED_IN.get(key):
        problem.help = f"upgrade Karpenter to {span.releases()[0]} or later"
    elif meant := closest(key.replace("_", "-"), bottlerocket.known_settings(node_class.release), 0.85):
        is_overwritten = meant in ("max-pods", "cluster-dns-ip")
        field = bottlerocket.KUBELET_FIELDS.get(meant)
        problem.help = f"did you mean {f'{field} in spec.kubelet' if is_overwritten else meant}?"
    else:
        problem.help = "remove it, or set it with apiclient in settings.bootstrap-commands"


def _explain_the_rest(problem: Problem, lost: Lost, pools: list[Resource], change: Change) -> bool:
    """Returns whether the node ends up with anything else than was written."""
    if lost.fate is Fate.POOL_TAINTS:
        problem.label = "nodes get only the taints of their pool"
        problem.help = "list them in taints or startupTaints of the pools"
        return any(set(lost.wanted) - {_OWN_TAINT, *keys} for keys in list(map(_taint_keys, pools)) or [set()])
    if lost.fate is Fate.CLUSTER_IDENTITY:
        install, is_the_name = change.after.install, lost.setting[-1] == "cluster-name"
        name = install.env.get("CLUSTER_NAME", "") if install and is_the_name else ""
        problem.label, problem.help = "nodes join the cluster that Karpenter runs in", "remove it"
        problem.severity = None if name and not is_placeholder(name) else Severity.INFO
        return name != lost.wanted
    if lost.fate is Fate.NOT_READ:
        problem.label, problem.help = "only AL2023 reads a NodeConfig", "move the settings to a kubelet block"
    else:
        problem.label, problem.help = "Karpenter keeps only what is under settings", "start its name with settings."
    return True


def _taint_keys(pool: Resource) -> set[str]:
    listed = (entries(pool.manifest.obj, *pool.claim_path, field) for field in ("taints", "startupTaints"))
    return {string(taint, "key") for taints in listed for _, taint in taints}
