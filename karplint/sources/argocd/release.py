"""Finds the release of Argo CD that a repository installs, and names what depends on it."""

import re
from collections.abc import Iterable, Iterator

from karplint.kube import dig, entries, names, string
from karplint.model import Bundle

Version = tuple[int, ...]
COMPARES_PRESERVE_UNKNOWN_FIELDS = (3, 0)
SKIPS_DRY_RUNS_FOR_ALL_OBJECTS = (3, 1)
"""SkipDryRunOnMissingResource=true counts on the Application."""
READS_OPTIONS_OF_RUNNING_OBJECTS = RUNS_PRE_DELETE_HOOKS = (3, 3)
HAS_OPTIONS_FOR_ALL_OBJECTS = (3, 4)
"""Prune=false and Delete=false count on the Application."""
KEEPS_FALSE_UNDER_AUTOMATED = (3, 4)
"""Before, the controller drops `prune: false` and its like from an Application."""
RECONCILES_ONLY_CLIENT_SIDE = (3, 4, 5)
"""Before, a binding with a new roleRef is deleted and made again under server-side apply too."""
ASSUMED: Version = (3, 4, 3)
"""The release that the tests hold the model to."""

# The first version of the Helm chart argo-cd with each release. No fact above tells the older ones apart.
_BY_CHART = {
    (9, 5, 12): (3, 4),
    (9, 4, 0): (3, 3),
    (9, 1, 0): (3, 2),
    (8, 3, 0): (3, 1),
    (8, 0, 0): (3, 0),
    (): (2, 14),
}
_VERSION = re.compile(r"v?(\d{1,3})\.(\d{1,3})\.(\d{1,4})")
_INSTALL_URL = re.compile(r"argoproj/argo-cd\b.*?\b(v\d+\.\d+\.\d+)")


def release_in(bundles: Iterable[Bundle]) -> Version:
    """The oldest that these sources install. An upgrade does not come before the other syncs of its commit."""
    return min((found for bundle in bundles for found in releases_in(bundle)), default=ASSUMED)


def releases_in(bundle: Bundle) -> Iterator[Version]:
    tags = [match[1] for what in bundle.unseen_inputs if (match := _INSTALL_URL.search(what))]
    for manifest in bundle.manifests:
        if manifest.name.endswith("application-controller"):
            images = (
                string(one, "image") for _, one in entries(manifest.obj, "spec", "template", "spec", "containers")
            )
            tags += [tag for image, tag in map(names.split_image, images) if image.endswith("argocd")]
    for chart in (chart for chart in bundle.unfetched_charts if chart.name == "argo-cd"):
        if tag := dig(chart.values, "global", "image", "tag"):
            tags.append(str(tag))
        elif version := _numbers(chart.version):
            yield next(release for first, release in _BY_CHART.items() if version >= first)
    yield from filter(None, map(_numbers, tags))


def _numbers(version: str) -> tuple[int, ...]:
    match = _VERSION.match(version)
    return tuple(map(int, match.groups())) if match else ()
