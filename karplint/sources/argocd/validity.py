"""What makes Argo CD refuse an Application's sources before it reads any file."""

import re
from collections.abc import Iterator

from karplint.kube import has_placeholder, is_placeholder, mapping, sequence, string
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
        yield from _faults_of(source, is_one_of_several=bool(sequence(spec, "sources")))


def _faults_of(source: Source, is_one_of_several: bool) -> Iterator[InvalidSetting]:
    options, application = source.options, source.application
    if not options:
        yield InvalidSetting(application, ("spec",), "it has no source", "add a source with a repoURL and a path")
    elif not options.get("repoURL"):
        yield InvalidSetting(application, source.path, "a source has no repoURL", "add the repository's URL")
    elif not (options.get("path") or options.get("chart") or (is_one_of_several and options.get("ref"))):
        help = "add the chart's name, or a path; the top of a repository is `path: .`"
        yield InvalidSetting(application, source.path_of("repoURL"), "a source has neither a path nor a chart", help)
    elif options.get("chart") and _GIT_URL.search(source.url):
        why = "a source names a chart, and its repoURL is a Git repository"
        help = "give the chart's folder as path, or the URL of a Helm repository as repoURL"
        yield InvalidSetting(application, source.path_of("chart"), why, help)
    elif options.get("chart") and options.get("targetRevision") in (None, ""):
        why, help = "a source names a chart, and no version of it", "add the chart's version as targetRevision"
        yield InvalidSetting(application, source.path_of("chart"), why, help)
