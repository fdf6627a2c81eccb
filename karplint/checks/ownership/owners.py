"""Objects that Argo CD stops seeing, because they have an owner."""

import os
import shlex
from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.clusters import Cluster, tracking
from karplint.karpenter import Release, charts, releases
from karplint.kube import KeyPath, Object, api_of, dig, entries, is_placeholder, mapping, names, sequence, string
from karplint.kube.metadata import owner_violations
from karplint.kube.yaml.patches import Put, Remove
from karplint.model import Manifest, SourceKind
from karplint.sources.deployers.argocd import Application
from karplint.sources.installs import Install, containers_of, env_of, labelled_release

_OWNERS: KeyPath = ("metadata", "ownerReferences")
_DISOWN = Fix((Remove(_OWNERS),), "the object is no longer deleted with its owner")
_KNATIVE_ENV = ("WEBHOOK_NAME", "WEBHOOK_PORT", "CONFIG_LOGGING_NAME", "METRICS_DOMAIN")
_KNATIVE_SWITCH = "WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP"
_FAILS_CLOSED = 'Left behind, they fail closed: writes to Karpenter\'s objects fail with "failed calling webhook".'


def webhook_leak(change: Change) -> Iterator[Problem]:
    for install, release, webhooks in _leaking(change.after):
        fixed = releases.RELEASES_ITS_WEBHOOKS.next_from(release)
        delete = _delete_command(webhooks)
        fix = None
        is_editable = install.manifest.origin.is_sketch and not change.after.settings.release
        if fixed and fixed.line == release.line and is_editable:
            fix = Fix((Put(install.path, releases.tag_of(fixed)),), f"upgrades Karpenter to {fixed}")
        yield Problem(
            install.manifest,
            install.path,
            f"Karpenter {release} leaks its webhook configurations under Argo CD",
            label="makes its Namespace the owner of its webhook configurations",
            notes=(
                "Argo CD does not prune what has an owner, so they stay when 1.0 or webhook.enabled=false drops them.",
                _FAILS_CLOSED,
            ),
            help=f"sync {fixed} with webhooks on, which removes the owner; or, once they leave Git, run: {delete}",
            related=tuple(Related(one, NAME, "will leak") for one in webhooks if not one.origin.is_sketch),
            fix=fix,
        )


def leaks_on_upgrade(change: Change) -> Iterator[Problem]:
    if change.before is None:
        return
    for install, release, webhooks in _leaking(change.before):
        gone = [webhook for webhook in webhooks if webhook.identity not in change.after.by_identity]
        leaving = [webhook for webhook in gone if _still_owned(webhook, change.live)]
        if not leaving or change.may_have_lost_sight_of(install.manifest, "karpenter"):
            continue
        current = change.after.installs[0] if change.after.installs else install
        fixed = releases.RELEASES_ITS_WEBHOOKS.next_from(release)
        yield Problem(
            current.manifest,
            current.path,
            f"this change strands the webhook configurations of Karpenter {release}",
            label=f"{len(leaving)} configurations leave Git while they still have an owner",
            notes=("Argo CD does not prune what has an owner.", _FAILS_CLOSED),
            help=f"sync {fixed} with webhooks on first, and make this change once it runs; "
            f"or run, after the sync: {_delete_command(leaving)}",
        )


def leaked(change: Change) -> Iterator[Problem]:
    cluster = change.after
    if change.live is None or cluster.settings.deployer not in ("", SourceKind.ARGOCD):
        return
    applications = Application.by_name(cluster.bundles)
    for live in change.live.manifests:
        application = tracking.application_of(live) if sequence(live.obj, *_OWNERS) else ""
        if not application or _may_be_in_git(live, cluster):
            continue
        if live.name in charts.WEBHOOKS and cluster.installs:
            if cluster.is_under_argocd(cluster.installs[0].manifest):
                yield _leak(live, application)
        elif known := applications.get(application):
            if not known.bundle.gaps and not any(manifest.origin.is_sketch for manifest in known.objects):
                yield _leak(live, application)
        elif not applications or tracking.is_tracked_by_id(live):
            assumption = (
                f"The Application {application} was not found, so it is assumed to deliver only what was checked."
            )
            yield _leak(live, application, assumption)


def _may_be_in_git(live: Manifest, cluster: Cluster) -> bool:
    """Git may leave out the namespace."""
    identities = (live.identity, (live.group, live.kind, "", live.name))
    return any(identity in cluster.by_identity for identity in identities) or cluster.view.may_hide(live.name)


def _leak(live: Manifest, application: str, assumption: str = "") -> Problem:
    owner = dig(live.obj, *_OWNERS, 0)
    return Problem(
        live,
        _OWNERS,
        f"{live} is in the cluster but not in Git, and Argo CD no longer sees it",
        label=f"owned by {string(owner, 'kind')} {string(owner, 'name')}",
        notes=(f"The Application {application} tracked it, but Argo CD neither shows nor prunes what has an owner.",),
        help=f"run: {_delete_command([live])}",
        assumption=assumption,
    )


def knative_webhook(change: Change) -> Iterator[Problem]:
    by_deployment: dict[tuple[Manifest, KeyPath], list[Manifest]] = {}
    for configuration in change.after.of_kind(*names.WEBHOOK_CONFIGURATIONS):
        if configuration.name in charts.WEBHOOKS or not change.after.is_under_argocd(configuration):
            continue
        for _, webhook in entries(configuration.obj, "webhooks"):
            if webhook.get("name") == configuration.name:
                for server in _knative_servers(mapping(webhook, "clientConfig", "service"), change.after):
                    by_deployment.setdefault(server, []).append(configuration)
    for (deployment, container), configurations in by_deployment.items():
        yield Problem(
            deployment,
            (*container, "env"),
            f"{deployment} makes its webhook configurations leak under Argo CD",
            label="knative.dev/pkg makes the Namespace their owner",
            notes=(f"Argo CD will never prune {', '.join(configuration.name for configuration in configurations)}.",),
            related=tuple(Related(one, NAME, "will leak") for one in configurations),
        )


def declared_owner(change: Change) -> Iterator[Problem]:
    for manifest in _owned(change.after):
        notes = ["On a rebuilt cluster the uid is wrong, and the garbage collector deletes the object."]
        if change.after.is_under_argocd(manifest):
            notes.append("Argo CD does not prune an object that has an owner.")
        message = f"{manifest} declares an owner"
        yield Problem(manifest, _OWNERS, message, notes=tuple(notes), fix=_DISOWN, is_aside=_is_a_saved_copy(manifest))


def _is_a_saved_copy(manifest: Manifest) -> bool:
    """The output of `kubectl get`, which nothing delivers, of an object that is not Karpenter's."""
    is_output = bool(dig(manifest.obj, "metadata", "resourceVersion")) and manifest.bundle.kind is SourceKind.FILE
    return is_output and "karpenter" not in manifest.group + manifest.name and os.path.isabs(manifest.bundle.home)


def invalid_owner(change: Change) -> Iterator[Problem]:
    for manifest in _owned(change.after):
        refusals = [one for one in owner_violations(manifest.obj) if not any(map(is_placeholder, one.evidence))]
        for refusal in refusals:
            message = f"the API server refuses {manifest}: its owner reference {refusal.message}"
            yield Problem(manifest, refusal.path, message, fix=_DISOWN)
        if refusals:
            continue
        for path, owner in entries(manifest.obj, *_OWNERS):
            if consequence := _scope_fault(manifest, owner, change.after):
                message = f"{manifest} cannot be owned by {owner['kind']} {owner['name']}"
                yield Problem(manifest, path, message, notes=(consequence,), fix=_DISOWN)


def _owned(cluster: Cluster) -> list[Manifest]:
    return [one for one in cluster.manifests if one.name and sequence(one.obj["metadata"], "ownerReferences")]


def _scope_fault(manifest: Manifest, owner: Object, cluster: Cluster) -> str | None:
    group, kind, name = api_of(owner)[0], owner["kind"], owner["name"]
    if cluster.scope_of(group, kind) is not names.ResourceScope.NAMESPACED:
        return None
    if cluster.scope_of(manifest.group, manifest.kind) is names.ResourceScope.CLUSTER:
        return "A cluster-scoped object cannot have a namespaced owner, so it is never collected."
    homes = {found.namespace for found in cluster.of_kind(kind) if found.name == name and found.group == group}
    is_elsewhere = manifest.namespace and homes and not homes & {"", manifest.namespace}
    if not is_elsewhere or any(map(is_placeholder, {*homes, manifest.namespace})):
        return None
    return f"The owner is in the namespace {min(homes)}, so the garbage collector deletes this object within seconds."


def _leaking(cluster: Cluster) -> Iterator[tuple[Install, Release, list[Manifest]]]:
    """Each install on an affected release, with its webhook configurations."""
    by_service: dict[tuple[str, str, Release | None], list[Manifest]] = {}
    for webhook in filter(cluster.is_under_argocd, cluster.webhooks):
        service, labelled = mapping(webhook.obj, "webhooks", 0, "clientConfig", "service"), labelled_release(webhook)
        key = (string(service, "namespace"), string(service, "name"), labelled[0] if labelled else None)
        by_service.setdefault(key, []).append(webhook)
    by_install: dict[tuple[Manifest, KeyPath], tuple[Install, list[Manifest]]] = {}
    for (namespace, name, labelled_as), webhooks in by_service.items():
        label_path = (labelled_release(webhooks[0]) or (None, NAME))[1]
        install = min(
            cluster.installs,
            key=lambda one: (
                one.manifest.namespace != namespace,
                one.manifest.name != name,
                one.release != labelled_as,
            ),
            default=Install(webhooks[0], labelled_as, label_path, {}),
        )
        install = install._replace(release=install.release or labelled_as)
        by_install.setdefault((install.manifest, install.path), (install, []))[1].extend(webhooks)
    for install, webhooks in by_install.values():
        evidence = cluster.settings.release or (None if install.release else cluster.evidence)
        release = evidence.release if evidence else install.release
        if release and releases.leaks_webhooks(release):
            yield install, release, webhooks


def _still_owned(webhook: Manifest, live: Cluster | None) -> bool:
    running = live.by_identity.get(webhook.identity) if live else None
    return not running or bool(sequence(running[0].obj, *_OWNERS))


def _delete_command(manifests: list[Manifest]) -> str:
    namespace = [f"--namespace={manifests[0].namespace}"] if manifests[0].namespace else []
    objects = dict.fromkeys(f"{manifest.kind.lower()}/{manifest.name}" for manifest in manifests)
    return shlex.join(["kubectl", "delete", *namespace, *objects])


def _knative_servers(service: Object, cluster: Cluster) -> Iterator[tuple[Manifest, KeyPath]]:
    """The containers behind a Service that are built on knative.dev/pkg, and leave its ownership on."""
    name, namespaces = service.get("name"), ("", string(service, "namespace"))
    services = [found for found in cluster.of_kind("Service") if found.name == name and found.namespace in namespaces]
    selector = mapping(services[0].obj, "spec", "selector") if services else {}
    for deployment in cluster.of_kind("Deployment"):
        pod_labels = mapping(deployment.obj, "spec", "template", "metadata", "labels")
        is_behind = selector.items() <= pod_labels.items() if selector else deployment.name == name
        if not is_behind or deployment.namespace not in namespaces:
            continue
        for path, container in containers_of(deployment):
            env = env_of(container)
            is_off = env.get(_KNATIVE_SWITCH, "false").lower() not in ("false", "0", "f")
            if "SYSTEM_NAMESPACE" in env and any(variable in env for variable in _KNATIVE_ENV) and not is_off:
                yield deployment, path
