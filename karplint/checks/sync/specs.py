"""Applications that Argo CD refuses as they are written, or that their project forbids."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.change.objects.fate import Reason
from karplint.checks.problem import NAME, Problem, Related
from karplint.checks.sync import remedies
from karplint.clusters import Cluster
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.kube import KeyPath, dig, mapping, sequence
from karplint.kube.names import ResourceScope
from karplint.model import Bundle, Cause, InvalidSetting, Manifest, Origin, Reach
from karplint.report.findings import Severity
from karplint.sources.argocd.project import Ban, Project
from karplint.sources.argocd.validity import faults_of_spec
from karplint.system import grouped

_ALWAYS_THERE = ("default", "kube-system", "kube-public", "argocd")
_PROJECT: KeyPath = ("spec", "project")


class Banned(NamedTuple):
    delivery: Delivery
    application: Manifest
    project: Manifest
    ban: Ban
    objects: list[Manifest]


def invalid_source(change: Change) -> Iterator[Problem]:
    cluster = change.after
    for delivery in filter(_is_as_written, deliveries_to(cluster)):
        assert delivery.application
        manifest, bundle = delivery.application.manifest, delivery.bundle
        # karplint's guess of a cluster may be all that is wrong with a path.
        of_files = [] if bundle.is_in_doubt(Reach.CHOICE) else bundle.invalid_settings
        invalid = list(faults_of_spec(manifest)) or [one for one in of_files if one.manifest is manifest]
        if bundle.has_a_doubt(Cause.MISSING_PATH) and _was_emptied(bundle, change):
            continue  # sync/left-behind says what comes of that.
        for problem in (*map(_problem, invalid), *_beside_sources(manifest)):
            yield remedies.weighed(problem, delivery)
    instances = cluster.view.surroundings.argo_cd
    for entry in (one for one in cluster.entries if "ApplicationSet" in one.summary.names):
        if instances and instances.is_applied(entry.lineage()[0]):
            of_sets = (one for one in entry.bundle.invalid_settings if one.manifest.kind == "ApplicationSet")
            yield from (_problem(one) for one in of_sets if not one.manifest.is_in_doubt(Reach.VALUES | Reach.BLANKS))


def _was_emptied(bundle: Bundle, change: Change) -> bool:
    fates = change.fates.listed if change.before else ()
    return any(one.reason is Reason.NOTHING_TO_SYNC and one.manifest.bundle.owner == bundle.owner for one in fates)


def _is_as_written(delivery: Delivery) -> bool:
    """Whoever installs a chart of Applications may fill in what its values leave empty."""
    manifest = delivery.application and delivery.application.manifest
    is_open = not manifest or manifest.origin.doubt_on(Reach.VALUES | Reach.BLANKS)
    return not is_open and not delivery.bundle.is_in_doubt(Reach.SETTINGS)


def _problem(invalid: InvalidSetting) -> Problem:
    manifest, path, why, help, assumption = invalid
    outcome = "generates no Applications" if manifest.kind == "ApplicationSet" else "never syncs"
    return Problem(manifest, path, f"{manifest} {outcome}", why, help=help, assumption=assumption, hides_its_value=True)


def _beside_sources(application: Manifest) -> Iterator[Problem]:
    source, sources = mapping(application.obj, "spec", "source"), sequence(application.obj, "spec", "sources")
    if source and sources:
        problem = Problem(application, ("spec", "source"), f"Argo CD ignores the source of {application}", at_key=True)
        problem.label, problem.help = "only sources counts, where both are given", "move this source into sources"
        if any(all(dig(other, key) == source.get(key) for key in ("repoURL", "path", "chart")) for other in sources):
            problem.severity, problem.help = Severity.INFO, "remove it, as sources has the same"
        yield problem


def not_permitted(change: Change) -> Iterator[Problem]:
    """One problem for each list of a project that falls short, however many Applications that stops."""
    banned = (one for delivery in filter(_is_as_written, deliveries_to(change.after)) for one in _banned(delivery))
    for alike in grouped(((one.project, one.ban.key), one) for one in banned).values():
        yield remedies.weighed(_of_one_list(alike), alike[0].delivery)


def _banned(delivery: Delivery) -> Iterator[Banned]:
    assert delivery.application
    argo_cd = delivery.argo_cd
    copies = argo_cd.projects.get(delivery.application.project or "default", [])
    if not copies or argo_cd.settings.has_global_projects or not delivery.is_shown:
        return
    if any(one.is_in_doubt(Reach.VALUES | Reach.BLANKS | Reach.SETTINGS) for one in copies):
        return
    # Of several projects of one name, it is not known which this Argo CD has.
    first, *others = (_bans(Project(one, not argo_cd.has_scoped_secrets), delivery) for one in copies)
    for ban, objects in first.items():
        if all(ban in other for other in others):
            yield Banned(delivery, delivery.application.manifest, copies[0], ban, objects)


def _bans(project: Project, delivery: Delivery) -> dict[Ban, list[Manifest]]:
    """Each with the objects that it is about. Those are empty for the Application's own fields."""
    assert delivery.application
    application, cluster = delivery.application.manifest, delivery.cluster
    own: dict[Ban, list[Manifest]] = {ban: [] for ban in project.bans_on_application(application)}
    banned = (
        (project.ban_on(one, cluster.scope_of(one.group, one.kind), application), one) for one in delivery.objects
    )
    said = {ban.what for ban in own}
    of_objects = grouped((ban, one) for ban, one in banned if ban and ban.what not in said)
    namespace = delivery.bundle.namespace
    is_needed = namespace and namespace not in _ALWAYS_THERE and namespace not in cluster.derived(_namespaces)
    if delivery.has_option("CreateNamespace=true") and is_needed:
        made = Manifest(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, Origin(), delivery.bundle
        )
        if ban := project.ban_on(made, ResourceScope.CLUSTER, application):
            own[ban._replace(path=_option_at(application, "CreateNamespace=true"))] = []
    return own | of_objects


def _namespaces(cluster: Cluster) -> set[str]:
    """Those that something else may have created: an object, or an Application of another project."""
    running = {one.namespace for one in cluster.running.manifests} if cluster.running else set()
    creating = (one for one in deliveries_to(cluster) if one.application and one.has_option("CreateNamespace=true"))
    projects = grouped((one.bundle.namespace, one.application.project) for one in creating if one.application)
    return (
        cluster.names_of("", "Namespace") | running | {name for name, found in projects.items() if len(set(found)) > 1}
    )


def _option_at(application: Manifest, option: str) -> KeyPath:
    path = ("spec", "syncPolicy", "syncOptions")
    return (*path, sequence(application.obj, *path).index(option))


def _of_one_list(alike: list[Banned]) -> Problem:
    first, key = alike[0], alike[0].ban.key
    places = {one.application: one.ban.path if one.ban.path[0] == "spec" else _PROJECT for one in reversed(alike)}
    what = some_of(dict.fromkeys(one.ban.what for one in alike), "or")
    if len(places) == 1:
        message = f"{first.application} never syncs, as {first.project} does not allow {what}"
        problem = Problem(first.application, places[first.application], message)
        problem.related = (Related(first.project, ("spec", key), "the project"),)
    else:
        names = some_of(dict.fromkeys(application.name for application in reversed(places)), "and")
        problem = Problem(first.project, ("spec", key), f"{first.project} does not allow {what}", at_key=True)
        problem.label = f"so the Applications {names} never sync"
        problem.related = tuple(Related(one, path, "not allowed") for one, path in reversed(places.items()))
    problem.related += tuple(Related(one.objects[0], NAME, "not allowed") for one in alike if one.objects)
    is_denied = key.endswith("Blacklist")
    problem.help = f"take that off the project's {key}" if is_denied else f"allow that in the project's {key}"
    if not first.project.bundle.is_delivered:
        problem.assumption = (
            f"Nothing here applies {first.project}, so the cluster is assumed to have it as it is written."
        )
    if all("syncOptions" in one.ban.path for one in alike):
        problem.notes = ("CreateNamespace=true applies a Namespace.",)
        problem.assumption = f"That holds until the cluster has the namespace {first.delivery.bundle.namespace}."
    return problem
