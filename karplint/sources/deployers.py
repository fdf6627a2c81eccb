"""The kinds of object that deliver other objects.

A deployer has two functions. `declare` makes an empty bundle for each thing that the object delivers, with its
destination. `fill` then turns the bundle's settings into recipes, and hands them to `render.table.render`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from karplint.model.manifest import Bundle, Manifest
from karplint.sources.argocd import application, appset
from karplint.sources.context import Context
from karplint.sources.flux import helm_release, kustomization


class Deployer(NamedTuple):
    declare: Callable[[Manifest, Context], Iterable[Bundle]]
    fill: Callable[[Manifest, Bundle, Context], None]
    """Gets the bundle's `declared_by`, which for an ApplicationSet is a generated Application."""
    turn: Callable[[Manifest, Context], int] = lambda _manifest, _context: 0
    """The lowest goes first. What refers to objects that others may deliver has a later turn."""


DEPLOYERS = {
    ("argoproj.io", "Application"): Deployer(application.declare, application.fill),
    ("argoproj.io", "ApplicationSet"): Deployer(appset.declare, application.fill),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): Deployer(
        kustomization.declare, kustomization.fill, kustomization.turn
    ),
    ("helm.toolkit.fluxcd.io", "HelmRelease"): Deployer(helm_release.declare, helm_release.fill, helm_release.turn),
}
