"""Objects that differ from Git after every sync, and objects that fail one."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import NAME, Cited, Fix, Problem, Related
from karplint.checks.sync import missing_kinds, remedies
from karplint.clusters.argocd.deliveries import Delivery, deliveries_to
from karplint.clusters.argocd.kinds import Kinds
from karplint.kube import KeyPath, as_text, dig, entries, shapes, spell
from karplint.kube.deviations import Deviation, Way
from karplint.kube.metadata import MAX_ANNOTATION_BYTES
from karplint.kube.updates import Method
from karplint.kube.yaml.patches import Patch, Put, Remove, Rename
from karplint.model import Cause, Manifest
from karplint.report.findings import Severity
from karplint.sources.argocd import add_ons, diff, rewrites
from karplint.sources.argocd.diff import Diff, Fault
from karplint.sources.deployers import argocd_marks as marks
from karplint.system import closest, grouped

_SERVER_SIDE = "ServerSideApply=true"
_MOST_NAMED = 3
# Whatever Git says of these, the cluster has the same.
_CONSTANTS = ("apiVersion", "kind")


def never_synced(change: Change) -> Iterator[Problem]:
    for delivery in deliveries_to(change.after):
        passing = []
        for manifest, verdict in delivery.verdicts.items():
            differing = [fault for fault in verdict.faults if fault.paths]
            # Each unknown field is a slip of its own. The other faults of one sort have one remedy.
            alike = grouped(
                ((one.cause.way, one.cause.way is Way.UNKNOWN and one.cause.path), one) for one in differing
            )
            for faults in alike.values():
                fields = [(manifest, [fault.cause.path for fault in faults])]
                problem = remedies.with_its_slip(_difference(manifest, faults, delivery), delivery, fields)
                if problem.manifest is manifest and all(_passes(manifest, one, delivery) for one in faults):
                    passing.append(problem)
                else:
                    yield remedies.weighed(problem, delivery, True)
        yield from [remedies.weighed(_of_children(passing, delivery), delivery, True)] if passing else []


def _passes(child: Manifest, fault: Fault, delivery: Delivery) -> bool:
    """Whether the parent heals the difference, until the child next syncs."""
    heals = delivery.application is not None and delivery.application.heals_itself
    return heals and fault.is_rewritten and not rewrites.goes_at_each_refresh(child.obj, fault.cause.path)


def _of_children(problems: list[Problem], delivery: Delivery) -> Problem:
    first, *others = problems
    more = f" or one of {len(others)} more" if others else ""
    first.message = (
        f"{remedies.name_of(delivery)} goes OutOfSync, and syncs again, whenever {first.manifest}{more} syncs"
    )
    first.related = tuple(Related(one.manifest, one.path, "likewise") for one in others)
    first.further_fixes = tuple(one.fix._replace(target=one.manifest) for one in others if one.fix)
    return first


def refused(change: Change) -> Iterator[Problem]:
    for delivery in deliveries_to(change.after):
        found = [
            _refusal(manifest, fault.cause, delivery)
            for manifest, verdict in delivery.verdicts.items()
            for fault in verdict.faults
            if not fault.paths
        ]
        if delivery.application:
            found += [*_too_large(delivery), *_with_large_crds(delivery), *missing_kinds.in_a_dry_run(delivery)]
        yield from (remedies.weighed(problem, delivery) for problem in found)


def _difference(manifest: Manifest, faults: list[Fault], delivery: Delivery) -> Problem:
    cause, paths = faults[0].cause, [fault.cause.path for fault in faults]
    problem = Problem(manifest, cause.path, f"{manifest} stays OutOfSync after every sync", label_follows_field=True)
    if len(paths) > 1:
        more = f" and {len(paths) - 1 - _MOST_NAMED} more" if len(paths) > _MOST_NAMED + 1 else ""
        problem.notes = (f"The same goes for {', '.join(map(spell, paths[1 : _MOST_NAMED + 1]))}{more}.",)
    crd = delivery.cluster.derived(Kinds).crd_of(manifest)
    if cause.way is Way.UNKNOWN and crd and not cause.parent.fields:
        return _of_a_bare_schema(crd, manifest, cause.path[:-1])
    if cause.way is Way.UNKNOWN:
        problem.label = f"is no field of the kind {manifest.kind}, so the API server drops it"
        return _with_advice_on_a_field(problem, cause, delivery)
    ignored = remedies.with_ignored(delivery, [(manifest, paths)])
    if cause.way is Way.DEFAULTED:
        return _of_defaults(problem, faults, delivery, ignored)
    problem.label, problem.at_key = _what_becomes_of(faults[0]), True
    problem.help = "remove it" + (", or give it a value" if cause.written is None else "")
    problem.fix = Fix(_removals(manifest, paths), otherwise=ignored, may_edit_a_base=True)
    if cause.way is Way.NULL and cause.parent.is_a_map:
        # The key was probably meant to have a value, which ignoring would hide.
        problem.fix = Fix(_removals(manifest, paths), "drops a key that may be meant to have a value")
    return problem


def _of_a_bare_schema(crd: Manifest, manifest: Manifest, path: KeyPath) -> Problem:
    steps = (key for step in path for key in (("items",) if type(step) is int else ("properties", step)))
    version = next(at for at, one in entries(crd.obj, "spec", "versions") if one.get("name") == manifest.version)
    return Problem(
        crd,
        (*version, "schema", "openAPIV3Schema", *steps),
        f"each {manifest.kind} stays OutOfSync, as the API server drops all of its {spell(path) or 'fields'}",
        label="the CRD lists no fields there",
        help="describe the fields in the CRD, or give this part x-kubernetes-preserve-unknown-fields: true",
        related=(Related(manifest, path, "dropped"),),
        at_key=True,
    )


def _what_becomes_of(fault: Fault) -> str:
    cause = fault.cause
    if fault.is_rewritten:
        return "is dropped by Argo CD's controller, and the parent Application then misses it"
    if cause.way is Way.ASSIGNED:
        return "is chosen by the cluster, and never read back as it is written"
    if cause.way is Way.OMITTED:
        return "has its zero value, which the API server does not read back"
    if cause.stored is not None:
        return "is null, and is read back with its default"
    if fault.paths[0] != cause.path and cause.outer_list and not cause.parent.is_a_map:
        return "is null, so Argo CD compares the whole list, with the defaults that the server has added"
    return "is null, and is not read back"


def _removals(manifest: Manifest, paths: list[KeyPath]) -> tuple[Patch, ...]:
    """A block of an Application goes with its last field, or it would be the next difference."""
    leaving, patches = set(paths), []
    for path in paths:
        is_a_block = manifest.kind == "Application" and path[-2:-1] in (("directory",), ("helm",), ("kustomize",))
        is_emptied = is_a_block and all((*path[:-1], key) in leaving for key in dig(manifest.obj, *path[:-1]))
        patches.append(Remove(path[:-1] if is_emptied else path))
    return tuple(dict.fromkeys(patches))


def _of_defaults(problem: Problem, faults: list[Fault], delivery: Delivery, ignored: Fix | None) -> Problem:
    causes = [fault.cause for fault in faults]
    problem.label = "is filled in by the API server, inside a value that Argo CD compares as a whole"
    problem.help = (
        f"write the default out, or give {remedies.name_of(delivery)} the annotation "
        f"{marks.COMPARE_OPTIONS}: ServerSideDiff=true"
    )
    # Ignoring any other field would also hide a later change of it.
    is_constant = all(one.path[-1] in _CONSTANTS and "volumeClaimTemplates" in one.path for one in causes)
    otherwise = ignored if is_constant else remedies.with_server_side_diff(delivery)
    problem.fix = Fix(tuple(Put(one.path, one.stored) for one in causes), otherwise=otherwise, may_edit_a_base=True)
    return problem


def _refusal(manifest: Manifest, cause: Deviation, delivery: Delivery) -> Problem:
    mode = delivery.mode_of(manifest)
    problem = Problem(manifest, cause.path, f"the sync fails on {manifest}", label_follows_field=True)
    how = "server-side apply" if mode.method is Method.SERVER_SIDE else "Argo CD's diff"
    if crd := delivery.cluster.derived(Kinds).crd_of(manifest):
        problem.related = (Related(crd, NAME, "its CRD"),)
    if cause.way is Way.WRONG_TYPE:
        return _of_a_wrong_type(problem, cause)
    if cause.way is Way.NULL and cause.path[:-1] == ("metadata", "annotations"):
        how = "Argo CD"
    elif mode.method is not Method.SERVER_SIDE and (mode.diff is not Diff.THREE_WAY or cause.way is Way.KEYLESS):
        problem.message = f"Argo CD cannot compare {manifest}, and so stops syncing {remedies.name_of(delivery)}"
        problem.assumption = "Server-side diff is taken to be on for it." if mode.diff is Diff.SERVER_SIDE else ""
    if cause.way is Way.UNKNOWN:
        problem.label = f"is no field of the kind {manifest.kind}, which {how} refuses"
        return _with_advice_on_a_field(problem, cause, delivery)
    if cause.way is Way.REPEATED:
        keys = " and ".join(cause.parent.keys) or "value"
        problem.label = f"has the same {keys} as an earlier item, which {how} refuses"
        problem.help = "remove one of the two items"
        return problem
    if cause.way is Way.KEYLESS:
        problem.label, problem.help = f"has no {cause.parent.keys[0]}, by which the list is merged", "remove the item"
        return problem
    problem.label, problem.help, problem.at_key = f"is null, which {how} refuses", "remove it, or give it a value", True
    if cause.way is Way.ASSIGNED:
        problem.label, problem.help = f"is that of another object, which {how} refuses", "remove it"
    problem.fix = Fix((Remove(cause.path),), may_edit_a_base=True)
    return problem


def _of_a_wrong_type(problem: Problem, cause: Deviation) -> Problem:
    step = cause.path[-1]
    shape = cause.parent.item if type(step) is int else cause.parent.field(str(step))
    wanted = shape.type if shape else ""
    words = {"object": "a mapping", "array": "a list", "string": "a text", "quantity": "a quantity, such as 512Mi"}
    problem.label = f"must be {words.get(wanted, 'true or false' if wanted == 'boolean' else 'a number')}"
    problem.help = "correct the value"
    if wanted == "string" and type(cause.written) in (int, float, bool):
        problem.help = "put the value in quotes"
        # YAML reads 010 and yes as other texts than were written.
        risk = "writes the value as YAML has read it, which may not be how it is spelt"
        problem.fix = Fix((Put(cause.path, as_text(cause.written)),), risk)
    return problem


def _with_advice_on_a_field(problem: Problem, cause: Deviation, delivery: Delivery) -> Problem:
    manifest, key = problem.manifest, str(cause.path[-1])
    absent = cause.parent.fields.keys() - dig(manifest.obj, *cause.path[:-1]).keys()
    problem.at_key, meant = True, closest(key, absent, 0.8)
    problem.help = f"did you mean {meant}?" if meant else "check its indentation, or remove it"
    patch = Rename(cause.path, meant) if meant else Remove(cause.path)
    problem.fix = Fix((patch,), "turns on a setting that has had no effect" if meant else "drops a setting from Git")
    if crd := delivery.cluster.derived(Kinds).crd_of(manifest):
        problem.related = (Related(crd, NAME, "its CRD"),)
    elif not meant and (delivery.cluster.kubernetes or 0) > shapes.NEWEST_KUBERNETES:
        problem.severity = Severity.INFO
        problem.assumption = f"karplint knows the fields of Kubernetes up to 1.{shapes.NEWEST_KUBERNETES}."
    return problem


def _too_large(delivery: Delivery) -> Iterator[Problem]:
    large = [manifest for manifest, verdict in delivery.verdicts.items() if verdict.is_too_large]
    for_all = remedies.with_sync_option(delivery, _SERVER_SIDE) if large else None
    # One option mends all that a chart gives.
    for first, *others in grouped((one.origin.is_templated or one, one) for one in large).values():
        size = diff.size_of_annotations(first.obj)
        yield Problem(
            first,
            NAME,
            f"the sync fails on {first}, which is too large for client-side apply",
            label=f"needs {size:,} bytes of annotations, and {MAX_ANNOTATION_BYTES:,} are allowed",
            help=f"give it the annotation {marks.SYNC_OPTIONS}: {_SERVER_SIDE}, or its Application that option",
            related=tuple(Related(other, NAME, f"so is {other}") for other in others),
            fix=None
            if "ServerSideApply=false" in marks.sync_options(first)
            else remedies.with_own_option(first, _SERVER_SIDE, for_all),
        )


def _with_large_crds(delivery: Delivery) -> Iterator[Problem]:
    bundle, application = delivery.bundle, delivery.application
    has_another_way = delivery.has_option(_SERVER_SIDE) or delivery.has_option("Replace=true")
    if not application or has_another_way or not delivery.is_shown or bundle.has_a_doubt(Cause.UNPATCHED):
        return
    own = {one.name for one in delivery.objects if one.kind == "CustomResourceDefinition"}
    for add_on in (one for one in add_ons.among(bundle.unfetched_charts) if one.large_crd and one.large_crd not in own):
        chart = add_on.chart
        yield Problem(
            application.manifest,
            ("spec", "syncPolicy"),
            f"the sync of {application.manifest} fails on the CRD {add_on.large_crd} of the chart {chart.name}",
            label="the CRD is too large for client-side apply",
            help=f"add {_SERVER_SIDE} to syncPolicy.syncOptions",
            assumption=add_on.assumption,
            cites=(Cited(chart.declared_at, "the chart", (chart.declared_at.source.path,)),),
            fix=remedies.with_sync_option(delivery, _SERVER_SIDE),
            at_key=True,
        )
