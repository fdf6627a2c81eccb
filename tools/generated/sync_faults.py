"""Small repositories with one fault each that keeps an Application from being Synced, and some that only seem to.

NAME stands for a name of the repository's own, and URL for its address. Only top.yaml is applied by hand.
"""

from pathlib import Path
from typing import NamedTuple

from generated.choices import Files


class Scenario(NamedTuple):
    rule: str
    """Empty if the repository syncs."""
    files: Files
    has_a_fix: bool = True


def written(scenario: Scenario, folder: Path) -> Path:
    """The folder's name must be fit for an object."""
    for name, text in scenario.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("NAME", folder.name).replace(": URL", f': "file://{folder}"'))
    return folder


def application(name: str = "NAME", path: str = "app", options: str = "", more: str = "", source: str = "") -> str:
    return f"""---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
  namespace: argocd
spec:
  project: default
  source:
    repoURL: URL
    path: {path}
{source}  destination: {{server: "https://kubernetes.default.svc", namespace: NAME}}
  syncPolicy:
    automated: {{}}
    syncOptions: [{options}]
{more}""".replace("    syncOptions: []\n", "")


def application_set(options: str = "") -> str:
    return f"""
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: NAME, namespace: argocd}}
spec:
  generators: [{{list: {{elements: [{{part: app}}]}}}}]
  template:
    metadata:
      name: "NAME-{{{{part}}}}"
    spec:
      project: default
      source: {{repoURL: URL, path: "{{{{part}}}}"}}
      destination: {{server: "https://kubernetes.default.svc", namespace: NAME}}
      syncPolicy: {{automated: {{}}, syncOptions: [{options}]}}
"""


def plain(objects: str, top: str = application()) -> Files:
    return {"top.yaml": top, "app/all.yaml": objects}


def chart(objects: str, top: str = application()) -> Files:
    about = "{apiVersion: v2, name: app, version: 0.1.0}\n"
    return {"top.yaml": top, "app/Chart.yaml": about, "app/templates/all.yaml": objects}


def overlay(objects: str, top: str = application()) -> Files:
    files = {"app/kustomization.yaml": "resources: [../base]\n", "base/kustomization.yaml": "resources: [all.yaml]\n"}
    return {"top.yaml": top, "base/all.yaml": objects, **files}


def with_a_child(child: str, beside: str = "", top: str = application(path="app")) -> Files:
    return {"top.yaml": top, "app/all.yaml": child + beside, "child/all.yaml": CONFIG_MAP}


def in_a_project(lists: str, objects: str, options: str = "", namespace: str = "NAME") -> Files:
    project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: NAME, namespace: argocd}\n"
    own = application(options=options).replace("project: default", "project: NAME")
    return plain(objects, f"{project}spec: {{{lists}}}\n" + own.replace("namespace: NAME", f"namespace: {namespace}"))


def ignoring(entry: str, options: str = "") -> str:
    return application(options=options, more=f"  ignoreDifferences:\n  - {entry}\n")


def crd(more: str = "", about: str = "") -> str:
    return f"""---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.NAME.example.com
spec:
  group: NAME.example.com
  scope: Namespaced
{more}  names: {{kind: Thing, plural: things}}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: "Things.{about}"
        properties:
          spec:
            type: object
            properties:
              note: {{type: string}}
              steps:
                type: array
                items: {{type: object, properties: {{name: {{type: string}}, policy: {{type: string, default: None}}}}}}
"""


def thing(spec: str, annotations: str = "") -> str:
    marks = f"  annotations: {{{annotations}}}\n" if annotations else ""
    return f"---\napiVersion: NAME.example.com/v1\nkind: Thing\nmetadata:\n  name: one\n{marks}spec:\n  {spec}\n"


def workload(kind: str = "Deployment", more: str = "", env: str = "") -> str:
    return f"""---
apiVersion: apps/v1
kind: {kind}
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers: [{{name: main, image: "web:1", env: [{env}]}}]
{more}"""


def webhook(bundle: str) -> str:
    return f"""
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: NAME, annotations: {{cert-manager.io/inject-ca-from: a/b}}}}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {{name: a, namespace: a}}
    caBundle: {bundle}
"""


CONFIG_MAP = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n"
_SECRET = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: login}\ndata:\n  password: "
_RANDOM = _SECRET + "{{ randAlphaNum 16 | b64enc }}\n"
_SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: 80}]\n  clusterIP: ''\n"
_SCALED = (
    workload(more="  replicas: 2\n")
    + """---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 9}
"""
)
_CLAIMS = workload(
    "StatefulSet",
    """  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
""",
)
_ROLE = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n"
_AGGREGATED = f"""{_ROLE}metadata: {{name: NAME}}
aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{part-of: NAME}}}}]}}
rules: []
{_ROLE}metadata: {{name: NAME-part, labels: {{part-of: NAME}}}}
rules: [{{apiGroups: [""], resources: [pods], verbs: [get]}}]
"""
_JOB = """---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {MARK}}
spec:
  template:
    spec: {serviceAccountName: migrate, restartPolicy: Never, containers: [{name: main, image: "migrate:1"}]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrate
"""
_SSA, _STEPS = "ServerSideApply=true", thing("steps: [{name: a}]")
_SERVER_SIDE = application(options=_SSA)
_HEALING = application().replace("automated: {}", "automated: {selfHeal: true}")
_DRY_RUN = "  annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}\n  namespace: argocd"
_WITH_DRY_RUNS = application().replace("  namespace: argocd", _DRY_RUN)
_DIVISOR = workload(env="{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}")
_LARGE, _PRESERVING = crd(about=" and so on" * 27_000), crd("  preserveUnknownFields: false\n")
_ANYWHERE = 'sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]'
_SKIP = "argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true"
_MISTYPED_PATCH = "  templatePatch: \"spec: {syncPolicy: {automated: {prune: 'true'}}}\"\n"
_BROKEN_PATCH = "  goTemplate: true\n  templatePatch: '{{ if }}'\n"
_WAVE = "argocd.argoproj.io/sync-wave: "


def _child(source: str = "", more: str = "") -> str:
    return application("NAME-child", "child", source=source, more=more)


def _crd_in_a_child(marks: str) -> Files:
    return with_a_child(_child(), thing("note: a", marks)) | {"child/all.yaml": crd()}


NEVER, REFUSED, FIGHTS = "sync/never-synced", "sync/refused", "sync/fights-controller"
UNSTABLE, BANNED, INVALID = "sync/unstable-render", "sync/not-permitted", "sync/invalid-source"
SCENARIOS = {
    "assigned": Scenario(NEVER, plain(_SERVICE)),
    "assigned-in-a-chart": Scenario(NEVER, chart(_SERVICE)),
    "assigned-under-a-set": Scenario(NEVER, chart(_SERVICE, application_set())),
    "exported": Scenario(NEVER, plain(CONFIG_MAP + "  resourceVersion: '7'\n")),
    "defaults": Scenario(NEVER, plain(crd() + _STEPS, _SERVER_SIDE)),
    "defaults-in-a-base": Scenario(NEVER, overlay(crd() + _STEPS, _SERVER_SIDE)),
    "defaults-in-a-chart": Scenario(NEVER, chart(crd() + _STEPS, _SERVER_SIDE)),
    "defaults-client-side": Scenario("", plain(crd() + _STEPS)),
    "null-among-defaults": Scenario(NEVER, plain(crd() + thing("steps: [{name: null}]"))),
    "claims": Scenario(NEVER, plain(_CLAIMS, _SERVER_SIDE)),
    "claims-in-a-chart": Scenario(NEVER, chart(_CLAIMS, _SERVER_SIDE)),
    "divisor": Scenario(NEVER, plain(_DIVISOR, _SERVER_SIDE)),
    "divisor-under-a-set": Scenario(NEVER, chart(_DIVISOR, application_set(_SSA))),
    "preserving": Scenario(NEVER, plain(_PRESERVING)),
    "preserving-in-a-chart": Scenario(NEVER, chart(_PRESERVING)),
    "preserving-server-side": Scenario(NEVER, chart(_PRESERVING, _SERVER_SIDE)),
    "unknown": Scenario(NEVER, plain(CONFIG_MAP + "type: Opaque\n"), has_a_fix=False),
    "unknown-ignored": Scenario(
        "", plain(CONFIG_MAP + "type: Opaque\n", ignoring("{kind: ConfigMap, jsonPointers: [/type]}"))
    ),
    "unknown-replaced": Scenario(
        NEVER, plain(CONFIG_MAP + "type: Opaque\n", application(options="Replace=true")), False
    ),
    "not-recursing": Scenario(NEVER, with_a_child(_child("    directory: {recurse: false}\n"))),
    "not-recursing-server-side": Scenario(
        NEVER, with_a_child(_child("    directory: {recurse: false}\n"), top=_SERVER_SIDE)
    ),
    "not-recursing-in-a-dry-run": Scenario(
        NEVER, with_a_child(_child("    directory: {recurse: false}\n"), top=_WITH_DRY_RUNS)
    ),
    "not-recursing-with-a-pattern": Scenario(
        NEVER, with_a_child(_child("    directory: {recurse: false, include: '*'}\n"))
    ),
    "not-recursing-under-self-heal": Scenario(
        NEVER, with_a_child(_child("    directory: {recurse: false}\n"), top=_HEALING)
    ),
    "no-ignored-fields": Scenario(NEVER, with_a_child(_child(more="  ignoreDifferences: []\n"))),
    "only-a-null": Scenario("", with_a_child(_child("    helm: {valuesObject: null}\n"))),
    "not-pruning": Scenario("", with_a_child(_child().replace("automated: {}", "automated: {prune: false}"))),
    "null": Scenario(REFUSED, plain(crd() + thing("note: null\n  steps: []"), _SERVER_SIDE)),
    "null-in-a-dry-run": Scenario(REFUSED, plain(crd() + thing("note: null\n  steps: []"), _WITH_DRY_RUNS)),
    "unknown-in-a-dry-run": Scenario(REFUSED, plain(CONFIG_MAP + "type: Opaque\n", _WITH_DRY_RUNS), False),
    "repeated": Scenario(REFUSED, plain(workload(env="{name: A}, {name: A}"), _SERVER_SIDE), False),
    "repeated-in-a-dry-run": Scenario(REFUSED, plain(workload(env="{name: A}, {name: A}"), _WITH_DRY_RUNS), False),
    "unquoted": Scenario(REFUSED, plain(workload(env="{name: A, value: 80}")), False),
    "large": Scenario(REFUSED, plain(_LARGE)),
    "large-in-a-base": Scenario(REFUSED, overlay(_LARGE)),
    "large-in-a-chart": Scenario(REFUSED, chart(_LARGE)),
    "large-but-replaced": Scenario("", plain(_LARGE, application(options="Replace=true"))),
    "crd-in-a-child": Scenario(REFUSED, _crd_in_a_child(f"{_WAVE}'1'")),
    "crd-in-a-later-child": Scenario("sync/deadlock", _crd_in_a_child(f"{_WAVE}'-1', {_SKIP}"), False),
    "crd-in-a-later-wave": Scenario("", plain(crd() + thing("note: a", f"{_WAVE}'-1'"))),
    "hook-before-its-account": Scenario(
        "sync/deadlock", plain(_JOB.replace("MARK", "helm.sh/hook: pre-upgrade")), False
    ),
    "wave-before-its-account": Scenario("sync/deadlock", plain(_JOB.replace("MARK", f"{_WAVE}'-1'"))),
    "scaled": Scenario(FIGHTS, plain(_SCALED)),
    "scaled-server-side": Scenario(FIGHTS, chart(_SCALED, _SERVER_SIDE)),
    "scaled-without-a-group": Scenario(
        FIGHTS, plain(_SCALED, ignoring("{kind: Deployment, jsonPointers: [/spec/replicas]}"))
    ),
    "scaled-with-dots": Scenario(
        FIGHTS, plain(_SCALED, ignoring("{group: apps, kind: Deployment, jsonPointers: [spec.replicas]}"))
    ),
    "scaled-by-a-manager": Scenario(
        "", plain(_SCALED, ignoring("{group: '*', kind: '*', managedFieldsManagers: [kube-controller-manager]}"))
    ),
    "injected": Scenario(FIGHTS, plain(webhook("Cg=="))),
    "injected-over-a-blank": Scenario(FIGHTS, plain(webhook("''"))),
    "injected-in-a-chart": Scenario(FIGHTS, chart(webhook("Cg=="))),
    "injected-with-a-wildcard": Scenario(
        FIGHTS,
        chart(webhook("Cg=="), ignoring("{group: '*', kind: '*', jsonPointers: [/webhooks/*/clientConfig/caBundle]}")),
    ),
    "aggregated": Scenario(FIGHTS, plain(_AGGREGATED)),
    "aggregated-in-a-chart": Scenario(FIGHTS, chart(_AGGREGATED)),
    "aggregated-server-side": Scenario(FIGHTS, plain(_AGGREGATED, _SERVER_SIDE)),
    "random": Scenario(UNSTABLE, chart(_RANDOM)),
    "random-under-a-set": Scenario(UNSTABLE, chart(_RANDOM, application_set(_SSA))),
    "dated": Scenario(UNSTABLE, chart(CONFIG_MAP + "data:\n  at: {{ now | quote }}\n")),
    "random-if-unset": Scenario("", chart(_SECRET + '{{ "set" | default (randAlphaNum 16) | b64enc }}\n')),
    "random-in-a-hook": Scenario(
        "", chart(CONFIG_MAP + _RANDOM.replace("login}", "login, annotations: {helm.sh/hook: pre-install}}"))
    ),
    "kind-not-allowed": Scenario(BANNED, in_a_project(_ANYWHERE, _AGGREGATED.replace("rules: []\n", "")), False),
    "new-namespace": Scenario(BANNED, in_a_project(_ANYWHERE, CONFIG_MAP, "CreateNamespace=true", "NAME-new"), False),
    "old-namespace": Scenario("", in_a_project(_ANYWHERE, CONFIG_MAP, "CreateNamespace=true", "default")),
    "star-in-a-url": Scenario(BANNED, in_a_project(_ANYWHERE.replace('["*"]', '["file://*"]'), CONFIG_MAP), False),
    "two-stars-in-a-url": Scenario("", in_a_project(_ANYWHERE.replace('["*"]', '["file://**"]'), CONFIG_MAP)),
    "other-server": Scenario(
        BANNED, in_a_project(_ANYWHERE.replace('server: "*"', 'server: "https://a.example.com"'), CONFIG_MAP), False
    ),
    "other-namespace": Scenario(
        BANNED,
        in_a_project(_ANYWHERE.replace('namespace: "*"', "namespace: NAME"), CONFIG_MAP + "  namespace: default\n"),
        False,
    ),
    "no-path": Scenario(INVALID, plain(CONFIG_MAP, application().replace("    path: app\n", "")), False),
    "misspelt-path": Scenario(INVALID, with_a_child(application("NAME-child", "chilld")), False),
    "no-values-file": Scenario(
        INVALID, chart(CONFIG_MAP, application(source="    helm: {valueFiles: [prod.yaml]}\n")), False
    ),
    "name-and-server": Scenario(
        INVALID, plain(CONFIG_MAP, application().replace("{server", "{name: in-cluster, server")), False
    ),
    "broken-patch": Scenario(
        INVALID, plain(CONFIG_MAP, application_set().replace("{{part", "{{.part") + _BROKEN_PATCH), False
    ),
    "mistyped-patch": Scenario(INVALID, plain(CONFIG_MAP, application_set() + _MISTYPED_PATCH), False),
    "shared": Scenario("sync/shared-object", plain(CONFIG_MAP, application() + application("NAME-too")), False),
    "shared-crd": Scenario("", plain(crd(), application() + application("NAME-too"))),
}
