"""The fields of Argo CD 3.4 that are modelled, or cannot affect the objects. Any other is reported."""

from karplint.sources.fields import Fields, named

_HELM: Fields = {
    **named("valueFiles values valuesObject ignoreMissingValueFiles releaseName namespace kubeVersion apiVersions"),
    **named("skipCrds skipTests skipSchemaValidation"),
    "parameters": named("name value forceString"),
    "fileParameters": named("name path"),
    # Without effect on the objects.
    **named("passCredentials version"),
}
_KUSTOMIZE: Fields = {
    **named("namePrefix nameSuffix namespace images components ignoreMissingComponents version"),
    **named("commonLabels forceCommonLabels labelWithoutSelector labelIncludeTemplates"),
    **named("commonAnnotations forceCommonAnnotations commonAnnotationsEnvsubst kubeVersion apiVersions"),
    "replicas": named("name count"),
    "patches": named("path patch target options"),
}
_TOOLS: Fields = {
    "helm": _HELM,
    "kustomize": _KUSTOMIZE,
    # Jsonnet files and other plugins are reported as not checked, whatever their settings.
    "directory": named("recurse include exclude jsonnet"),
    "plugin": named("name env parameters"),
}
SOURCE: Fields = {**named("repoURL path chart targetRevision ref name"), **_TOOLS}
APPLICATION: Fields = {
    **named("source sources destination"),
    "sourceHydrator": named("drySource syncSource hydrateTo"),
    # These decide when and how objects are applied, not what is rendered.
    **named("project syncPolicy ignoreDifferences info revisionHistoryLimit"),
}

_GENERATOR: dict[str, Fields | None] = {
    "selector": named("matchLabels matchExpressions"),
    "list": named("elements elementsYaml template"),
    "git": {
        **named("repoURL revision pathParamPrefix values template requeueAfterSeconds"),
        "directories": named("path exclude"),
        "files": named("path exclude"),
    },
    # These ask a cluster or a service, so their parameters are placeholders, whatever their settings.
    "clusters": named("selector values template flatList"),
    **named("scmProvider pullRequest clusterDecisionResource plugin"),
}
_GENERATOR["matrix"] = {"generators": _GENERATOR, "template": None}
_GENERATOR["merge"] = {"generators": _GENERATOR, **named("mergeKeys template")}
APPLICATION_SET: Fields = {
    "generators": _GENERATOR,
    **named("template templatePatch goTemplate goTemplateOptions"),
    # Without effect on what is generated. Nested selectors always apply since Argo CD 3.0.
    **named("syncPolicy strategy preservedFields ignoreApplicationDifferences applyNestedSelectors"),
}
