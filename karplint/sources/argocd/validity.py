"""What makes Argo CD refuse an Application's sources before it reads any file."""

import re
from collections.abc import Iterator

from karplint.kube import dig, has_placeholder, is_placeholder, mapping, string
from karplint.model import InvalidSetting, Manifest
from karplint.sources.argocd.source import Source, sources_of

# A host of code serves an index of charts only below such a folder as raw/ or releases/.
_GIT_URL = re.compile(r"^(git@|ssh://)|\.git/?$|^https://(github\.com|bitbucket\.org)/[^/]+/[^/]+/?$")


def faults_of_spec(application: Manifest) -> Iterator[InvalidSetting]:
    spec = mapping(application.obj, "spec")
    if spec.get("sourceHydrator") or any(map(is_placeholder, (spec.get("source"), spec.get("sources")))):
        return
    cluster = [string(spec, "destination", key) for key in ("name", "server")]
    if all(cluster) and not has_placeholder(cluster):
        why = "its destination has both a name and a server"
        yield InvalidSetting(application, ("spec", "destination", "name"), why, "keep only one of the two")
    for source in sources_of(application):
        yield from _faults_of(source)


def _faults_of(source: Source) -> Iterator[InvalidSetting]:
    options, application = source.options, source.application
    if not options and type(dig(application.obj, "spec", "sources")) is dict:
        why, help = "its sources are not a list", "start each source with a dash, or write source for a single one"
        yield InvalidSetting(application, ("spec", "sources"), why, help)
    elif not options:
        yield InvalidSetting(application, ("spec",), "it has no source", "add a source with a repoURL and a path")
    elif not options.get("repoURL"):
        yield InvalidSetting(application, source.path, "a source has no repoURL", "add the repository's URL")
    elif options.get("chart") and _GIT_URL.search(source.url):
        why = "a source names a chart, and its repoURL is a Git repository"
        help = "give the chart's folder as path, or the URL of a Helm repository as repoURL"
        yield InvalidSetting(application, source.path_of("chart"), why, help)
    else:
        yield from what_it_lacks(source)


def what_it_lacks(source: Source) -> Iterator[InvalidSetting]:
    options, application = source.options, source.application
    is_a_reference = "sources" in source.path and options.get("ref")
    if options and not (options.get("path") or options.get("chart") or is_a_reference):
        # An OCI address is that of the chart itself.
        help = "add path: ." if source.url.startswith("oci://") else "give it a path, which may be a dot, or a chart"
        yield InvalidSetting(application, source.path_of("repoURL"), "a source has neither a chart nor a path", help)
    elif options.get("chart") and options.get("targetRevision") in (None, ""):
        yield InvalidSetting(application, source.path_of("chart"), "its chart has no targetRevision", "add its version")
