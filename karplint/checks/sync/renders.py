"""Charts that give other objects at each render, or that count on `lookup`."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Cited, Problem, Related
from karplint.checks.sync import remedies
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.kube import dig, spell
from karplint.model import Cause, Manifest, Origin, Unstable
from karplint.sources.argocd import add_ons
from karplint.sources.deployers import argocd_marks as marks

_MOST_NAMED = 4
_ASSIGNED_BY_THE_CLUSTER = {
    "PersistentVolumeClaim": ("volumeName",),
    "Service": ("clusterIP", "clusterIPs", "nodePort"),
}


def unstable_render(change: Change) -> Iterator[Problem]:
    for delivery in deliveries_to(change.after):
        for problem, found in (*_rendered_twice(delivery), *_of_add_ons(delivery)):
            fields = [(one.manifest, one.paths) for one in found]
            named = [f"{spell(one.paths[0])} of {one.manifest}" for one in found]
            more = f" and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
            problem.notes = (f"What changes: {', '.join(named[:_MOST_NAMED])}{more}.", *problem.notes)
            if not found[0].is_by_lookup and all(NAME not in one.paths for one in found):
                problem.help += f", or {remedies.how_to_ignore(fields, also_in_a_sync=True)}"
                # With its checksum ignored, a workload would no longer restart for a change in Git.
                problem.fix = remedies.with_ignored(delivery, fields, also_in_a_sync=True)
                if problem.fix and any("checksum" in str(path[-1]) for one in found for path in one.paths):
                    problem.fix = problem.fix._replace(risk="no longer restarts the pods when their settings change")
            yield remedies.weighed(remedies.with_its_slip(problem, delivery, fields), delivery, True)


def _not_ignored(found: list[Unstable], delivery: Delivery) -> list[Unstable]:
    kept = (one._replace(paths=[at for at in one.paths if not delivery.ignores(one.manifest, at)]) for one in found)
    return [one for one in kept if one.paths]


def _without_what_the_cluster_keeps(one: Unstable) -> Unstable:
    """A chart that looks up what the cluster assigned leaves the field out under Argo CD, and the value stays."""
    fields = _ASSIGNED_BY_THE_CLUSTER.get(one.manifest.kind, ()) if one.is_by_lookup else ()
    return one._replace(paths=[at for at in one.paths if at[-1] not in fields or dig(one.manifest.obj, *at)])


def _rendered_twice(delivery: Delivery) -> Iterator[tuple[Problem, list[Unstable]]]:
    compared = {one for one in delivery.objects if not marks.is_a_hook(one)} if delivery.bundle.second_renders else ()
    for render in delivery.bundle.second_renders if compared else ():
        differing = [_without_what_the_cluster_keeps(one) for one in render() if one.manifest in compared]
        found = _not_ignored(differing, delivery)
        # A Secret is the cause, and a checksum of it only follows.
        found.sort(key=lambda one: (one.manifest.kind != "Secret", NAME in one.paths))
        if not found:
            continue
        first, name = found[0], remedies.name_of(delivery)
        problem = Problem(first.manifest, NAME if NAME in first.paths else first.paths[0], "")
        problem.related = tuple(Related(one.manifest, one.paths[0], "changes too") for one in found[1:])
        if first.is_by_lookup:
            problem.message = f"the chart of {name} depends on lookup, which finds nothing under Argo CD"
            problem.help = "give the chart the value, in place of reading it from the cluster"
        else:
            problem.message = f"the chart of {name} gives other objects at each render"
            problem.notes = ("They go OutOfSync with no change in Git, and each sync then overwrites them.",)
            problem.help = "give the chart a fixed value, or a Secret that exists"
        yield problem, found


def _of_add_ons(delivery: Delivery) -> Iterator[tuple[Problem, list[Unstable]]]:
    bundle, application = delivery.bundle, delivery.application
    if not application or not delivery.is_shown or bundle.has_a_doubt(Cause.UNPATCHED):
        return
    for add_on in add_ons.among(bundle.unfetched_charts):
        chart, made = add_on.chart, []
        for one in add_on.facts.certificates(chart.values):
            # The chart may be given a namespace of its own.
            metadata = {"name": one.name, "namespace": "${namespace}"}
            sketch = Manifest({"apiVersion": one.api_version, "kind": one.kind, "metadata": metadata}, Origin(), bundle)
            made.append(Unstable(sketch, list(one.paths)))
        if found := _not_ignored(made, delivery):
            problem = Problem(
                application.manifest, NAME, f"the chart {chart.name} makes new certificates at each render"
            )
            problem.notes = (
                f"{application.manifest} goes OutOfSync with no change in Git, and each sync replaces them.",
            )
            problem.help, problem.assumption = "let cert-manager make the certificates", add_on.assumption
            problem.cites = (Cited(chart.declared_at, "the chart", (chart.declared_at.source.path,)),)
            yield problem, found
