"""The bundles of a helmfile: one for the file, and one for each release in each environment."""

from karplint.sources import subject
from karplint.sources.helmfile.release import Release
from karplint.sources.helmfile.state import State, environments_of
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.programs import RenderError
from karplint.sources.render import output
from karplint.sources.source_text import Position, SourceText
from karplint.sources.workspace import Workspace


def bundles_of(source: SourceText, workspace: Workspace) -> list[Bundle]:
    root = Bundle(SourceKind.FILE, source.name, source.path)
    bundles, pending = [root], []
    environments = environments_of(source, workspace)
    for environment in environments:
        destination = environment if len(environments) > 1 else ""
        about = Bundle(SourceKind.FILE, source.name, source.path, root, destination=destination)
        top = State(source, environment, workspace)
        try:
            states = list(top.load())
        except RenderError as error:
            what = f"the environment {environment} of this helmfile"
            failure = output.failure(Position(source), what, error, top.templates.files, is_excused=True)
            help = failure.help or "correct the helmfile, or remove the environment if it is not used"
            about.gaps.append(failure._replace(help=help, may_hide_pools=subject.names_pools(source.text)))
            bundles.append(about)
            continue
        for state in states:
            root.consumed |= state.templates.files - {source.path}
            for left_out in dict.fromkeys(state.templates.incomplete):
                why = "it depends on what only helmfile can know"
                about.skip(Position(left_out), "a block of this template", why, "", subject.names_pools(left_out.text))
            for written, file in state.releases:
                release = Release(written, file, state.for_one_release(), workspace)
                target = release.kube_context or destination
                bundle = Bundle(SourceKind.HELMFILE, f"release {release.name}", source.path, root, destination=target)
                bundle.is_a_helm_release = True
                bundles.append(bundle)
                pending.append((release, bundle))
        bundles += [about] if about.gaps else []
    workspace.session.in_parallel(lambda unfilled: unfilled[0].fill(unfilled[1]), pending)
    return bundles
