"""What an ApplicationSet does to the Applications that it generates."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.change.objects.pairs import Pair, is_a_stand_in, key_of
from karplint.kube import dig, string
from karplint.model import Manifest
from karplint.sources.deployers.argocd import Application

_NEVER_DELETING = ("create-only", "create-update")


def fates_in(pair: Pair, fate_of_set: Callable[[Manifest], Fate]) -> Iterator[Fate]:
    earlier = {key_of(one): one for one in pair.earlier_objects if one.origin.generated_by}
    for new in pair.objects:
        if owner := new.origin.generated_by:
            yield _generated(earlier.pop(key_of(new), None), new, fate_of_set(owner))
    for old in earlier.values():
        assert old.origin.generated_by
        yield _no_longer_generated(old, fate_of_set(old.origin.generated_by), pair)


def _generated(old: Manifest | None, new: Manifest, of_set: Fate) -> Fate:
    fate, policy = Fate.of_apply(old, new), _policy_of(of_set.manifest)
    if of_set.action is ObjectAction.RECREATED and old:
        return replace(fate, action=of_set.action, why=f"it goes with {of_set.manifest}", is_certain=of_set.is_certain)
    if fate.action is ObjectAction.UNCHANGED:
        return fate
    if of_set.action is ObjectAction.NOT_APPLIED:
        return replace(fate, action=of_set.action, why=f"{of_set.manifest} is not applied", once_synced=fate)
    if old and policy in ("create-only", "create-delete"):
        return replace(fate, action=ObjectAction.NOT_APPLIED, why=f"{of_set.manifest} has applicationsSync: {policy}")
    return fate


def _no_longer_generated(old: Manifest, of_set: Fate, pair: Pair) -> Fate:
    owner, policy = of_set.manifest, _policy_of(of_set.manifest)
    may_be_generated = of_set.new and (is_a_stand_in(old) or pair.states.may_have_lost_sight_of(old, old.name))
    if of_set.action is ObjectAction.UNKNOWN or may_be_generated:
        return Fate(ObjectAction.UNKNOWN, old, why=f"what {owner} generates is not known")
    if of_set.eventual.is_a_loss:
        deleted = Fate(ObjectAction.DELETED, old, None, f"it goes with {owner}", reason=Reason.APPLICATION_DELETED)
        # The controller lets go of its Applications if it sees the deletion before the garbage collector does.
        deleted = replace(deleted, culprit=of_set, is_certain=of_set.is_certain and policy not in _NEVER_DELETING)
        if _leaves_its_applications(owner):
            return Fate(ObjectAction.LEFT, old, why=f"{owner} is deleted without what it owns")
    elif not of_set.new or not pair.new:
        return Fate(ObjectAction.LEFT, old, why=f"{owner} stays in the cluster")
    elif policy in _NEVER_DELETING:
        return Fate(ObjectAction.LEFT, old, why=f"{owner} has applicationsSync: {policy}")
    else:
        deleted = Fate(ObjectAction.DELETED, old, why=f"{owner} no longer generates it", culprit=of_set)
    return Fate(ObjectAction.LEFT, old, why=of_set.why, once_synced=deleted) if of_set.once_synced else deleted


def _policy_of(application_set: Manifest) -> str:
    return string(application_set.obj, "spec", "syncPolicy", "applicationsSync")


def _leaves_its_applications(application_set: Manifest) -> bool:
    parent = Application.of(application_set.bundle)
    options = parent.sync_options if parent else set()
    is_protected = _policy_of(application_set) in _NEVER_DELETING and dig(application_set.obj, "metadata", "finalizers")
    return "PrunePropagationPolicy=orphan" in options or bool(
        is_protected and "PrunePropagationPolicy=background" in options
    )
