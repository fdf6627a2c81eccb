"""Karpenter's CRDs, where two releases or Applications each deliver them."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.clusters import Cluster
from karplint.model import Manifest, Reach
from karplint.sources.deployers import deployer_of
from karplint.sources.deployers.argocd import Application


def conflict(change: Change) -> Iterator[Problem]:
    cluster = change.after
    copies = {one.bundle: one for one in cluster.definitions if one.name.startswith("nodepools.")}
    certain = [one for one in copies.values() if not one.may_be_absent and not one.bundle.is_in_doubt(Reach.SETTINGS)]
    for first in (one for one in certain if one.origin.is_in_crds_folder):
        for second in (one for one in certain if not one.origin.is_in_crds_folder):
            yield from _between(first, second, cluster)


def _between(main: Manifest, own: Manifest, cluster: Cluster) -> Iterator[Problem]:
    """`main` is in the crds/ folder of the controller's chart, and `own` is delivered for its own sake."""
    help = f"give {main.bundle.label} {deployer_of(main.bundle).way_to_skip_crds}"
    if main.bundle.label in own.bundle.follows and not own.bundle.adopts_objects:
        yield Problem(
            own,
            (),
            f"Helm refuses to install {own.bundle.label}, because {main.bundle.label} has created the CRDs by then",
            notes=("A chart's crds/ folder gives them no marks of ownership, and Helm does not adopt such objects.",),
            help=f"install {own.bundle.label} first, and {help}",
            assumption="It is assumed that nobody has added those marks by hand.",
            related=(Related(main, (), "this chart creates them first"),),
        )
    elif (
        Application.of(main.bundle)
        and Application.of(own.bundle)
        and cluster.place_of(main.bundle) == cluster.place_of(own.bundle)
    ):
        yield Problem(
            main,
            (),
            f"{main.bundle.label} and {own.bundle.label} both apply Karpenter's CRDs",
            notes=("Whenever the two differ, as during an upgrade, each sync undoes the other's.",),
            help=help,
            related=(Related(own, (), "it delivers them too"),),
        )
