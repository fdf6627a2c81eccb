"""The helmCharts of a kustomization. Their objects are checked as the chart renders them, before any patch."""

from typing import Any

from karplint.kube import mapping, sequence, string
from karplint.model import Address, Bundle, Cause, Doubt
from karplint.sources.fields import named, unknown_in
from karplint.sources.programs import RenderError
from karplint.sources.render import helm, kustomization, output
from karplint.sources.render.helm_values import ChartSettings, Layer
from karplint.sources.render.kustomization import Inputs
from karplint.sources.render.recipes import LocalChart, Overlay, RemoteChart
from karplint.sources.render.tools import is_chart
from karplint.sources.workspace import Workspace

_KNOWN_FIELDS = named(
    "name repo version releaseName namespace includeCRDs skipTests kubeVersion apiVersions debug devel "
    "valuesFile valuesInline additionalValuesFiles"
)
# The fields of a kustomization that can change a pool which a chart has rendered.
_TRANSFORMS = (
    *("patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "vars"),
    *("namePrefix", "nameSuffix"),
)


def render(overlay: Overlay, inputs: Inputs, bundle: Bundle, workspace: Workspace) -> None:
    contents = list(map(kustomization.content, inputs.kustomizations))
    contents += [overlay.edits.replaced, overlay.edits.appended] if overlay.edits else []
    is_transformed = any(content.get(key) for content in contents for key in _TRANSFORMS)
    if inputs.helm_charts and (is_transformed or any(content.get("commonAnnotations") for content in contents)):
        bundle.doubts.append(Doubt(Cause.UNPATCHED))
    for address in inputs.helm_charts:
        before = len(bundle.manifests)
        _render_chart(overlay, address, bundle, workspace)
        if is_transformed and any(manifest.group.startswith("karpenter.") for manifest in bundle.manifests[before:]):
            bundle.note_partial(address.locate(), "its patches are not applied to the objects of this chart")
        for path in unknown_in(address.value, _KNOWN_FIELDS):
            bundle.note_partial(address.under(path).locate(at_key=True), f"karplint does not model {path[-1]}")


def _render_chart(overlay: Overlay, address: Address, bundle: Bundle, workspace: Workspace) -> None:
    entry, whole, name = address.value, address._replace(path=()).value, string(address.value, "name")
    settings = ChartSettings(
        string(entry, "releaseName") or "release-name",
        string(entry, "namespace") or string(whole, "namespace") or bundle.namespace,
        skip_crds=not entry.get("includeCRDs"),
        skip_tests=entry.get("skipTests") is True,
        kubernetes_version=overlay.kubernetes_version or string(entry, "kubeVersion"),
        api_versions=overlay.api_versions or tuple(map(str, sequence(entry, "apiVersions"))),
        files={address.source.path},
    )

    def add_files(files: list[Any]) -> None:
        for file in files:
            if type(file) is str and "://" in file:
                settings.assumption = "A remote values file was not read."
            elif type(file) is str:
                settings.add_file(workspace.source(kustomization.path_from(address.source, file)))

    try:
        add_files([entry.get("valuesFile")])
        inline = address.under(("valuesInline",))
        settings.layers.append(Layer(mapping(entry, "valuesInline"), lambda path: inline.under(path).locate()))
        add_files(sequence(entry, "additionalValuesFiles"))
    except RenderError as error:
        bundle.doubts.append(output.failure(address.locate(), f"the chart {name}", error, settings.files))
        return
    home = string(whole, "helmGlobals", "chartHome") or "charts"
    if is_chart(local := kustomization.path_from(address.source, home, name), workspace):
        helm.render_local(LocalChart(local, settings), bundle, workspace)
    else:
        version = address.under(("version",))
        about = string(entry, "repo"), name, str(entry.get("version", ""))
        helm.render_remote(RemoteChart(*about, version.locate(), version, settings), bundle, workspace)
