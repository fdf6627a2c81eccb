"""Renders an Application's folder as Argo CD would. Anything short of the whole of it is an error."""

from collections.abc import Mapping
from typing import Any

from karplint.kube.yaml.writer import stream
from karplint.model import Bundle, SourceKind, SourceText
from karplint.sources.argocd import application
from karplint.sources.argocd.source import sources_of, with_plugin_parameters
from karplint.sources.context import Context
from karplint.sources.programs import RenderError
from karplint.sources.render.table import render
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError


def render_folder(folder: str, parameters: list[Any], env: Mapping[str, str], workspace: Workspace) -> Bundle:
    # The plugin is not given its Application, so it writes one, and that takes the same way as in `check`.
    name = env.get("ARGOCD_APP_NAME", "").rpartition("_")[2]
    written = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name},
        "spec": {"source": {"plugin": {"name": "karplint", "parameters": parameters}}},
    }
    [manifest] = Bundle.of_file(SourceText("<Application>", given=stream([written]))).manifests
    try:
        source = with_plugin_parameters(sources_of(manifest)[0])
        namespace = source.options["helm"]["namespace"] or env.get("ARGOCD_APP_NAMESPACE", "")
        bundle = Bundle(SourceKind.ARGOCD, str(manifest), folder, namespace=namespace)
        render(application.recipe_for(source, folder, bundle, Context(workspace)), bundle, workspace)
    except RenderError as error:
        raise KarplintError(error.message) from None
    for gap in bundle.gaps:
        if gap.leaves_input_unchecked:
            raise KarplintError(f"{gap.position}: {gap.message}")
    return bundle
