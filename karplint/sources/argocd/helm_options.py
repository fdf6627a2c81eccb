"""The `helm` options of an Application's source."""

from karplint.kube import Object, dig, entries, is_placeholder, mapping, sequence, string
from karplint.model import Bundle, Reach
from karplint.sources.argocd.environment import Environment
from karplint.sources.argocd.source import Source
from karplint.sources.argocd.values_files import ValuesFiles
from karplint.sources.programs import RenderError
from karplint.sources.render.helm_values import ChartSettings, Layer, inline_layers, parameter_layer
from karplint.sources.workspace import Workspace


def has_values(source: Source) -> bool:
    return any(dig(source.options, "helm", key) for key in ("valueFiles", "values", "parameters"))


def settings_of(source: Source, folder: str | None, bundle: Bundle, workspace: Workspace) -> ChartSettings:
    """`folder` is that of the chart, or None for a remote one. Raises RenderError."""
    application, options = source.application, mapping(source.options, "helm")
    settings = ChartSettings(
        string(options, "releaseName") or application.name or "release",
        string(options, "namespace") or bundle.namespace,
        skip_crds=options.get("skipCrds") is True,
        skip_tests=options.get("skipTests") is True,
        skip_schema=options.get("skipSchemaValidation") is True,
        kubernetes_version=string(options, "kubeVersion"),
        api_versions=tuple(map(str, sequence(options, "apiVersions"))),
        files=set(application.origin.inputs()),
        assumption=unread.message if (unread := application.origin.doubt_on(Reach.VALUES)) else "",
    )
    files = ValuesFiles(source, folder, bundle, workspace)
    files.add_to(settings)
    # Argo CD uses valuesObject in place of values, not on top of it.
    inline = "valuesObject" if options.get("valuesObject") is not None else "values"
    try:
        settings.layers += inline_layers(application, source.path_of("helm", inline))
    except RenderError:
        if workspace.options.for_cluster or not is_placeholder(options[inline]):
            raise
        settings.assumption = "Some values depend on the cluster, and were not read."
        bundle.note_partial(source.locate("helm", inline), "its values are not YAML until a placeholder is filled in")
    # A sketch is a guess already, so there an unknown variable stays a placeholder.
    environment = Environment(source, keeps_unknown=folder is None)
    # Of several parameters with one name, Argo CD passes only the last of each kind.
    parameters = {
        (string(given, "name"), given.get("forceString") is True): _parameter(source, int(path[-1]), given, environment)
        for path, given in entries(options, "parameters")
    }
    settings.layers += [parameters[key] for key in sorted(parameters, key=lambda key: key[1])]
    files.add_file_parameters_to(settings)
    settings.assumption = settings.assumption or environment.assumption
    return settings


def _parameter(source: Source, index: int, given: Object, environment: Environment) -> Layer:
    value = given.get("value", "")
    value = environment.substitute(str(value).lower() if type(value) is bool else str(value))
    as_string = given.get("forceString") is True
    return parameter_layer(
        string(given, "name"), value, as_string, lambda _path: source.locate("helm", "parameters", index, "value")
    )
