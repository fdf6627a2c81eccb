"""Changes that leave something in the cluster which their author evidently meant to remove."""

from collections.abc import Iterator

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.change.objects.fate import Fate, ObjectAction, Reason, UnreadSource
from karplint.checks.problem import Problem
from karplint.checks.sync.problems import first_cause, problem_of
from karplint.karpenter import charts
from karplint.kube import dig, entries, names, string
from karplint.model import ARGOCD_FINALIZER, Bundle, Manifest
from karplint.sources.argocd import release
from karplint.sources.deployers.deployer import kubectl
from karplint.system import grouped

_OUTCOMES = (Reason.NO_FINALIZER, Reason.NOTHING_TO_SYNC)
_KYVERNOS_WEBHOOKS = (
    "validatingwebhookconfigurations,mutatingwebhookconfigurations -l webhook.kyverno.io/managed-by=kyverno"
)


def left_behind(change: Change) -> Iterator[Problem]:
    left = (fate for fate in change.fates.listed if fate.action is ObjectAction.LEFT and fate.reason in _OUTCOMES)
    left = (one for one in left if one.manifest.kind != "CustomResourceDefinition")
    by_bundle = grouped((fate.manifest.bundle, fate) for fate in left if not fate.manifest.origin.is_generated)
    for bundle, fates in by_bundle.items():
        stay = f"{some_of((str(fate.manifest) for fate in fates), 'and')} {'stays' if len(fates) == 1 else 'stay'}"
        if fates[0].reason is Reason.NOTHING_TO_SYNC:
            yield _without_a_sync(fates[0], stay, change)
        elif _is_meant_to_go(fates[0], bundle, change):
            yield _without_a_finalizer(fates[0], stay)
    for source in change.fates.unread:
        removal, bundle = source.removal, source.bundle
        if removal and removal.reason is Reason.NO_FINALIZER and bundle.unfetched_charts and bundle not in by_bundle:
            stay = f"the objects of the chart {bundle.unfetched_charts[0].name} stay"
            yield from [_without_a_finalizer(removal, stay, bundle)] if _is_meant_to_go(removal, bundle, change) else []
        elif removal and removal.is_a_loss:
            yield from _webhooks_of_kyverno(source, removal, change)
    yield from _webhooks_without_a_server(change)


def _is_meant_to_go(fate: Fate, bundle: Bundle, change: Change) -> bool:
    """Whoever keeps the files, installs the chart anew, or tells an ApplicationSet to preserve, means it to stay."""
    owner = fate.culprit.manifest.origin.generated_by if fate.culprit else None
    if (
        not fate.culprit
        or fate.culprit.new
        or (owner and dig(owner.obj, "spec", "syncPolicy", "preserveResourcesOnDeletion"))
    ):
        return False
    if bundle.unfetched_charts or any(one.origin.is_sketch for one in bundle.manifests):
        return not _is_installed_still(bundle, change)
    return change.difference is not None and not change.difference.has_kept_the_files_of(bundle)


def _is_installed_still(bundle: Bundle, change: Change) -> bool:
    charts = {(chart.name, bundle.namespace) for chart in bundle.unfetched_charts}
    return any((chart.name, one.namespace) in charts for one in change.after.bundles for chart in one.unfetched_charts)


def _without_a_finalizer(fate: Fate, stay: str, bundle: Bundle | None = None) -> Problem:
    assert fate.culprit
    application = fate.culprit.manifest
    message = f"{application} is deleted, but {stay} in the cluster, as it has no finalizer"
    help = f"first give it the finalizer {ARGOCD_FINALIZER}, and remove it in a later change"
    return problem_of(fate, message, help, first_cause(fate.culprit), delivered_by=bundle)


def _without_a_sync(fate: Fate, stay: str, change: Change) -> Problem:
    earlier, successor = fate.manifest.bundle.declared_by, change.pruning.successor(fate.manifest.bundle)
    at = Fate(ObjectAction.UNCHANGED, earlier, successor.declared_by if successor else None)
    help = "remove the Application too, with its finalizer in place; or keep its folder, and set automated.allowEmpty"
    return problem_of(fate, f"{stay} in the cluster: {fate.why}", help, at)


def _webhooks_of_kyverno(source: UnreadSource, removal: Fate, change: Change) -> Iterator[Problem]:
    """Kyverno makes its webhooks when it runs, and only a pre-delete hook of its chart removes them."""
    for chart in (chart for chart in source.bundle.unfetched_charts if chart.name == "kyverno"):
        fails_open = dig(chart.values, "features", "forceFailurePolicyIgnore", "enabled") is True
        is_cleaned_up = dig(chart.values, "webhooksCleanup", "enabled") is not False
        runs_the_hook = source.release >= release.RUNS_PRE_DELETE_HOOKS
        if fails_open or (is_cleaned_up and runs_the_hook) or not chart.has_all_values or not removal.culprit:
            continue
        if not _is_installed_still(source.bundle, change):
            why = "Argo CD before 3.3 does not run its clean-up" if is_cleaned_up else "its clean-up is turned off"
            message = f"Kyverno is deleted, but its webhooks stay with no server, and refuse what they match: {why}"
            help = (
                f"first set features.forceFailurePolicyIgnore.enabled; afterwards, kubectl delete {_KYVERNOS_WEBHOOKS}"
            )
            yield problem_of(removal, message, help, first_cause(removal.culprit), delivered_by=source.bundle)


def _webhooks_without_a_server(change: Change) -> Iterator[Problem]:
    lost = (
        fate for fate in change.fates.listed if fate.action is ObjectAction.DELETED and fate.manifest.kind == "Service"
    )
    if not (services := {(fate.manifest.namespace, fate.manifest.name): fate for fate in lost}):
        return
    assert change.before
    for configuration in change.before.of_kind(*names.WEBHOOK_CONFIGURATIONS):
        fate = change.fates.of(configuration) or Fate(ObjectAction.UNCHANGED, configuration, configuration)
        staying = configuration if fate.action is ObjectAction.NOT_APPLIED else fate.manifest
        if fate.action in (ObjectAction.DELETED, ObjectAction.UNKNOWN) or configuration.name in charts.WEBHOOKS:
            continue
        if service := next(filter(None, map(services.get, _required_services(staying))), None):
            message = f"{configuration} stays, and refuses what it matches, as its {service.manifest} is deleted"
            help = f"remove the webhooks first, or afterwards run `{kubectl('delete', configuration)}`"
            yield problem_of(service, message, help, fate)


def _required_services(configuration: Manifest) -> Iterator[tuple[str, str]]:
    for _, webhook in entries(configuration.obj, "webhooks"):
        if webhook.get("failurePolicy") != "Ignore":
            yield (
                string(webhook, "clientConfig", "service", "namespace"),
                string(webhook, "clientConfig", "service", "name"),
            )
