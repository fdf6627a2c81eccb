"""The fields of Flux 2.8 that are modelled, or cannot affect the objects. Any other is reported."""

from karplint.sources.fields import Fields, named

# These decide when, and with whose rights, objects are applied.
_WITHOUT_EFFECT = named("interval timeout dependsOn serviceAccountName healthCheckExprs")
_EDITS: Fields = {"patches": named("patch target"), "images": named("name newName newTag digest")}
_SHARED: Fields = {
    **named("targetNamespace kubeConfig suspend"),
    "commonMetadata": named("labels annotations"),
    **_WITHOUT_EFFECT,
}

KUSTOMIZATION: Fields = {
    **named("path sourceRef namePrefix nameSuffix components ignoreMissingComponents decryption"),
    "postBuild": {"substitute": None, "substituteFrom": named("kind name optional")},
    **_EDITS,
    **_SHARED,
    **named("retryInterval prune deletionPolicy healthChecks force wait validation"),
}

_ACTION = named(
    "crds skipCRDs disableSchemaValidation timeout strategy remediation disableTakeOwnership disableWait "
    "disableWaitForJobs disableHooks disableOpenAPIValidation replace createNamespace force cleanupOnFail "
    "serverSideApply"
)
CHART: Fields = named(
    "chart version sourceRef valuesFiles valuesFile ignoreMissingValuesFiles interval reconcileStrategy verify suspend"
)
HELM_RELEASE: Fields = {
    **named("chartRef releaseName values"),
    "chart": {"metadata": None, "spec": CHART},
    "valuesFrom": named("kind name valuesKey targetPath optional"),
    "postRenderers": {"kustomize": _EDITS},
    "install": _ACTION,
    # With preserveValues, the values depend on what the cluster has already.
    "upgrade": {**_ACTION, "preserveValues": None},
    **_SHARED,
    **named("storageNamespace maxHistory persistentClient driftDetection test rollback uninstall waitStrategy"),
}
