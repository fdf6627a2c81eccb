"""Renders an Application's folder as Argo CD would. Anything short of the whole of it is an error."""

import os
from collections.abc import Mapping

from karplint.errors import KarplintError
from karplint.plugin.parameters import Parameters
from karplint.sources import argocd, helm, kustomization, kustomize
from karplint.sources.damage import Usage, damage_of
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle, is_object, unwrap
from karplint.sources.programs import RenderError
from karplint.sources.text import SourceText
from karplint.sources.values import HelmRelease, file_layers, parameter_layer
from karplint.sources.workspace import Workspace


def render(folder: str, parameters: Parameters, env: Mapping[str, str], workspace: Workspace) -> Bundle:
    name = env.get("ARGOCD_APP_NAME", "").rpartition("_")[2]
    namespace = parameters.namespace or env.get("ARGOCD_APP_NAMESPACE", "")
    bundle = Bundle("argocd", f"Application {name}".strip(), folder, namespace=namespace)
    if os.path.lexists(os.path.join(folder, "Chart.yaml")):
        release = HelmRelease(
            parameters.release_name or name[:53].rstrip("-.") or "release", namespace, skip_crds=parameters.skip_crds
        )
        _add_values(release, folder, parameters, workspace)
        helm.render_local(folder, release, bundle, workspace)
    elif parameters.value_files or parameters.values or parameters.set:
        raise KarplintError("Helm values were given, but the source folder has no Chart.yaml")
    elif kustomization.file_in(folder):
        kustomize.build([folder], bundle, workspace)
    else:
        _read_directory(folder, parameters, bundle, workspace)
    if fatal := [gap for gap in bundle.gaps if gap.reason.leaves_input_unchecked]:
        raise KarplintError(f"{fatal[0].position}: {fatal[0].message}")
    return bundle


def _add_values(release: HelmRelease, folder: str, parameters: Parameters, workspace: Workspace) -> None:
    try:
        for name in parameters.value_files:
            # As in Argo CD, an absolute path starts at the repository's root.
            path = os.path.normpath(
                os.path.join(workspace.root, name.lstrip("/")) if name.startswith("/") else os.path.join(folder, name)
            )
            if "://" in name or "\0" in name or not workspace.contains(path):
                raise KarplintError(f"the values file {name} is outside the repository")
            release.add_file(workspace.source(path))
        release.layers += file_layers(SourceText("<values>", "the parameter values", given=parameters.values))
    except RenderError as error:
        raise KarplintError(str(error)) from None
    release.layers += [parameter_layer(name, value, as_string=False) for name, value in parameters.set.items()]


def _read_directory(folder: str, parameters: Parameters, bundle: Bundle, workspace: Workspace) -> None:
    if argocd.has_jsonnet(folder, parameters.recurse):
        raise KarplintError("the folder holds Jsonnet, which the plugin does not run")
    options = {"recurse": parameters.recurse, "include": parameters.include, "exclude": parameters.exclude}
    for path in argocd.directory_files(folder, options, workspace):
        source = workspace.source(path)
        if argocd.SKIP_MARKER in source.text:
            continue
        bundle.gaps += damage_of(source, Usage(is_delivered=True))
        bundle.add_file(source, with_tool_settings=True)
        for index, document in enumerate(source.documents):
            for data, inner in unwrap(document.data):
                # Leaving out what was meant as an object would prune it.
                is_meant = type(data) is dict and {"apiVersion", "kind"} & data.keys()
                if not is_object(data) and (is_meant or (inner and data is not None)):
                    message = "this object lacks apiVersion or kind"
                    bundle.gaps.append(Gap(Reason.SYNTAX, source.locate(index, inner), message))
    bundle.gaps += argocd.passed_over(folder, options, workspace)
