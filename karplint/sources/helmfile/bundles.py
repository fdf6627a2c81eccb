"""The bundles of a helmfile: one for the file, and one for each release in each environment."""

import os
import re

from karplint.model import Bundle, Doubt, Hidden, Position, SourceKind, SourceText
from karplint.sources import subject
from karplint.sources.helmfile.release import ListedRelease
from karplint.sources.helmfile.state import HelmfileState, environments_of
from karplint.sources.programs import RenderError
from karplint.sources.render import output
from karplint.sources.workspace import Workspace
from karplint.system import is_within

_LOCAL_PATH = re.compile(r"""\b(?:chart|path): *["']?([\w./-]+)|^ *- +["']?([\w./-]+)""", re.M)


def bundles_of(source: SourceText, workspace: Workspace) -> list[Bundle]:
    root = Bundle(SourceKind.FILE, source.name, source.path)
    bundles, pending = [root], []
    environments = environments_of(source, workspace)
    for environment in environments:
        destination = environment if len(environments) > 1 else ""
        about = Bundle(SourceKind.FILE, source.name, source.path, root, destination=destination)
        top = HelmfileState(source, environment, workspace)
        try:
            states = list(top.load())
            releases = [
                ListedRelease(*written, state.for_one_release(), workspace)
                for state in states
                for written in state.releases
            ]
        except RenderError as error:
            about.doubts.append(_failure(top, error, workspace))
            bundles.append(about)
            continue
        for state in states:
            root.consumed |= state.templates.files - {source.path}
            for left_out in dict.fromkeys(state.templates.incomplete):
                why = "it depends on what only helmfile can know"
                hidden = Hidden.of(subject.names_pools(left_out.text))
                about.skip(Position(left_out), "a block of this template", why, hidden=hidden)
        for release in releases:
            target = release.kube_context or destination
            bundle = Bundle(SourceKind.HELMFILE, f"release {release.name}", source.path, root, destination=target)
            bundle.is_a_helm_release = True
            bundles.append(bundle)
            pending.append((release, bundle))
        bundles += [about] if about.gaps else []
    workspace.session.in_parallel(lambda unfilled: unfilled[0].fill(unfilled[1]), pending)
    return bundles


def _failure(top: HelmfileState, error: RenderError, workspace: Workspace) -> Doubt:
    """The charts and helmfiles that its text names tell whether it concerns Karpenter."""
    inputs = {*top.templates.files, *(source.path for source in top.opened)}
    for source in top.opened:
        for name in {chart or item for chart, item in _LOCAL_PATH.findall(source.searchable_text)}:
            path = os.path.normpath(os.path.join(os.path.dirname(source.path), name))
            if not workspace.contains(path) or is_within(source.path, path):
                continue
            if workspace.is_folder(path):
                inputs.update(workspace.files_in(path))
            elif workspace.is_file(path) and "releases:" in workspace.source(path).text:
                inputs.add(path)
    what = f"the environment {top.environment} of this helmfile"
    failure = output.failure(Position(top.source), what, error, inputs, is_excused=True)
    help = failure.help or "correct the helmfile, or remove the environment if it is not used"
    names_pools = any(subject.names_pools(one.searchable_text) or subject.is_illegible(one.text) for one in top.opened)
    return failure._replace(help=help, hidden=Hidden.of(names_pools))
