"""What the rules on a sync share: how sure a problem is, and the edits of an Application that end one."""

from collections.abc import Sequence

from karplint.checks.problem import Fix, Problem, Related
from karplint.clusters import Extent
from karplint.clusters.argocd.deliveries import Delivery
from karplint.kube import KeyPath, annotation, dig, is_placeholder, spell, string
from karplint.kube.yaml import writer
from karplint.kube.yaml.patches import Append, Patch, Put
from karplint.model import Cause, Manifest
from karplint.sources.argocd import ignoring
from karplint.sources.deployers import argocd_marks as marks

_RESPECT = "RespectIgnoreDifferences=true"
Fields = Sequence[tuple[Manifest, Sequence[KeyPath]]]
"""Some objects, each with some of its fields."""


def weighed(problem: Problem, delivery: Delivery, rests_on_settings: bool = False) -> Problem:
    """`rests_on_settings` if argocd-cm could make the problem go away."""
    problem.hides_its_value = problem.is_one_for_its_line = True
    lineage = delivery.bundle.lineage()
    if delivery.application is None:
        problem.assumption = "The plugin does not see the Application's sync options, or what it ignores."
    elif delivery.cluster.view.extent is Extent.ONE_SOURCE:
        problem.assumption = "The plugin sees only this Application's own source."
    elif other := next((step for step in lineage if step.has_a_doubt(Cause.OTHER_REVISION)), None):
        problem.assumption = (
            problem.assumption
            or f"{other.label} follows another revision or repository, for which these files stand in."
        )
    elif lineage[0].has_a_doubt(Cause.NOT_INSTALLED):
        problem.assumption = (
            problem.assumption or f"The {lineage[0].label} is assumed to be installed with these values."
        )
    if rests_on_settings and delivery.application and not delivery.argo_cd.settings.is_seen:
        problem.notes += ("Argo CD's own settings are not in this repository, so its defaults are assumed.",)
    return problem


def name_of(delivery: Delivery) -> str:
    return str(delivery.application.manifest) if delivery.application else "the Application"


def in_the_application(delivery: Delivery, patches: Sequence[Patch], risk: str = "") -> Fix | None:
    """For a generated Application, that edits the template of its ApplicationSet."""
    if delivery.application is None:
        return None
    manifest = delivery.application.manifest
    if not (owner := manifest.origin.generated_by):
        return Fix(tuple(patches), risk, manifest, may_edit_a_base=True)
    overriding = str([dig(owner.obj, "spec", key) for key in ("templatePatch", "generators")])
    if any(str(patch.path[-1]) in overriding for patch in patches):
        return None
    in_its_template = tuple(patch._replace(path=("spec", "template", *patch.path)) for patch in patches)
    return Fix(in_its_template, risk, owner, may_edit_a_base=True)


def with_sync_option(delivery: Delivery, option: str) -> Fix | None:
    owner = delivery.application and delivery.application.manifest.origin.generated_by
    generated = [one for one in owner.bundle.manifests if one.origin.generated_by is owner] if owner else []
    # One name in several clusters is one program. Different sources are different programs.
    sources = {
        (str(dig(one.obj, "spec", "source", "path")), str(dig(one.obj, "spec", "source", "chart"))) for one in generated
    }
    risk = f"gives {option} to every Application of {owner}" if len(sources) > 1 else ""
    return in_the_application(delivery, [Append(("spec", "syncPolicy", "syncOptions"), option)], risk)


def with_own_option(manifest: Manifest, option: str, otherwise: Fix | None) -> Fix:
    return Fix((_with_word(manifest, marks.SYNC_OPTIONS, option),), otherwise=otherwise, may_edit_a_base=True)


def with_server_side_diff(delivery: Delivery) -> Fix | None:
    manifest = delivery.application and delivery.application.manifest
    if not manifest or "ServerSideDiff=false" in marks.compare_options(manifest):
        return None
    return in_the_application(delivery, [_with_word(manifest, marks.COMPARE_OPTIONS, "ServerSideDiff=true")])


def _with_word(manifest: Manifest, key: str, word: str) -> Put:
    written = annotation(manifest.obj, key)
    return Put(("metadata", "annotations", key), f"{written},{word}" if written else word)


def with_ignored(delivery: Delivery, fields: Fields, also_in_a_sync: bool = False) -> Fix | None:
    if delivery.application is None:
        return None
    own = delivery.application.manifest.origin.generated_by is None
    patches: list[Patch] = [
        Append(
            ("spec", "ignoreDifferences"),
            ignoring.narrowest(manifest, paths, with_namespace=own and _is_elsewhere(manifest)),
        )
        for manifest, paths in fields
    ]
    if also_in_a_sync and not delivery.has_option(_RESPECT):
        patches.append(Append(("spec", "syncPolicy", "syncOptions"), _RESPECT))
    return in_the_application(delivery, patches)


def _is_elsewhere(manifest: Manifest) -> bool:
    namespace = string(manifest.obj, "metadata", "namespace")
    return namespace not in ("", manifest.bundle.namespace) and not is_placeholder(namespace)


def how_to_ignore(fields: Fields, also_in_a_sync: bool = False) -> str:
    entries = writer.flow([ignoring.narrowest(manifest, paths, with_namespace=False) for manifest, paths in fields[:3]])
    more = f", and likewise for {len(fields) - 3} more" if len(fields) > 3 else ""
    option = f", with the sync option {_RESPECT}" if also_in_a_sync else ""
    return f"give the Application `ignoreDifferences: {entries}`{more}{option}"


def with_its_slip(problem: Problem, delivery: Delivery, fields: Fields) -> Problem:
    """If an entry of ignoreDifferences was plainly meant for one of the fields, that entry is the line to change."""
    slips = ((one, path, ignoring.slip_among(delivery.ignored, one, path)) for one, paths in fields for path in paths)
    manifest, path, slip = next((found for found in slips if found[2]), (None, (), None))
    if not slip or not manifest or not delivery.application:
        return problem
    mended = [Put((*slip.entry.path, key), value) for key, value in slip.mended.items()]
    application = delivery.application.manifest
    is_as_written = not application.origin.is_generated or application.address(slip.entry.path) is not None
    return Problem(
        application,
        (*slip.entry.path, slip.key if slip.key in slip.entry.written else "kind"),
        f"an entry of ignoreDifferences misses {spell(path)} of {manifest}",
        label=slip.why,
        notes=(f"So {problem.message}.",),
        help=f"write {writer.flow(slip.mended)[1:-1]}" if slip.mended else how_to_ignore([(manifest, [path])]),
        related=(Related(problem.manifest, problem.path, "the field that differs"),),
        fix=in_the_application(delivery, mended)
        if mended and is_as_written
        else with_ignored(delivery, [(manifest, [path])]),
    )
