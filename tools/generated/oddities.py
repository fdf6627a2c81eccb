"""Valid objects of many kinds, each with a few of the oddities that templates leave behind."""

from collections.abc import Iterator
from typing import Any

from generated.choices import Chance
from karplint.kube import KeyPath, Object, clone, dig, shapes, spell
from karplint.kube.shapes import Shape
from karplint.kube.yaml.reader import read_documents, read_one
from karplint.sources.argocd.diff import MODES

CRD: Object = read_one("""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 1}
              note: {type: string, nullable: true}
              paused: {type: boolean}
              labels: {type: object, additionalProperties: {type: string}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              metadata: {type: object}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              nested: {type: object, properties: {a: {type: string, default: a}, b: {type: string}}}
              whole:
                type: object
                x-kubernetes-map-type: atomic
                properties: {a: {type: string, default: a}, b: {type: string}}
              steps:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    hint: {type: string, nullable: true}
                    policy: {type: string, default: None}
                    args: {type: array, items: {type: string}}
              plain: {type: array, items: {type: object, properties: {a: {type: string}, b: {type: string}}}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {x-kubernetes-int-or-string: true}
                    protocol: {type: string, default: TCP}
                    weight: {type: integer, default: 1}
                    name: {type: string}
""")
_POD = """{metadata: {labels: {app: web}}, spec: {restartPolicy: RESTART, tolerations: [{key: a, operator: Exists}],
  containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}},
    env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
    volumeMounts: [{name: a, mountPath: /a}], readinessProbe: {httpGet: {port: 80}}}],
  volumes: [{name: a, configMap: {name: a}}, {name: b, projected: {sources: [{serviceAccountToken: {path: t}}]}}]}}"""
_SELECTED = "selector: {matchLabels: {app: web}}, template: " + _POD.replace("RESTART", "Always")
_OBJECTS = f"""
{{apiVersion: apps/v1, kind: Deployment, spec: {{{_SELECTED}, strategy: {{type: RollingUpdate}}}}}}
--- {{apiVersion: apps/v1, kind: StatefulSet, spec: {{{_SELECTED}, volumeClaimTemplates: [{{apiVersion: v1,
  kind: PersistentVolumeClaim, metadata: {{name: data}},
  spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1024Mi}}}}}}}}]}}}}
--- {{apiVersion: batch/v1, kind: Job, spec: {{template: {_POD.replace("RESTART", "Never")}}}}}
"""
_OBJECTS += """
--- {apiVersion: v1, kind: Service, spec: {type: NodePort, selector: {app: web},
  ports: [{name: a, port: 53}, {name: b, port: 54, protocol: UDP}]}}
--- {apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}]}}
--- {apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: a}]}
--- {apiVersion: v1, kind: Namespace}
--- {apiVersion: v1, kind: ConfigMap, data: {a: b}}
--- {apiVersion: v1, kind: Secret, stringData: {a: b}}
--- {apiVersion: v1, kind: PersistentVolumeClaim,
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1.5Gi}}}}
--- {apiVersion: v1, kind: PersistentVolume,
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: a, path: /a}}}
--- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {tls: [{hosts: [a.example.com]}],
  rules: [{host: a.example.com,
  http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}
--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy,
  spec: {podSelector: {}, ingress: [{from: [{podSelector: {}}], ports: [{port: 80}]}]}}
--- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
--- {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk, parameters: {type: fast}}
--- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 10}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view},
  subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: Group, name: a}]}
--- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: [{name: a.example.com,
  admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
  clientConfig: {service: {name: a, namespace: a}},
  rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [none]}]}]}
--- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: GROUP, scope: Namespaced,
  names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true,
    additionalPrinterColumns: [{name: A, type: string, jsonPath: .spec.a}],
    schema: {openAPIV3Schema: {type: object, properties: {a: {type: string}}}}}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {parentRefs: [{name: a}],
  rules: [{backendRefs: [{name: a, port: 80}], matches: [{headers: [{name: a, value: b}]}]}]}}
"""
_OBJECTS += (
    4
    * """
--- {apiVersion: example.com/v1, kind: Widget, spec: {labels: {a: b}, free: {a: {b: c}}, tags: [a], nested: {b: b},
  metadata: {}, whole: {a: a}, steps: [{name: a, policy: All}], plain: [{a: a}], ports: [{port: 80, protocol: UDP}]}}
"""
)
_LEFT_ALONE = {
    *("name", "namespace", "status", "selfLink", "generation", "managedFields", "generateName"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
}
_ZEROS: Object = {"string": "", "boolean": False, "integer": 0, "array": [], "object": {}}


def rows(seed: int, number: int) -> Iterator[Object]:
    """One object, in each mode."""
    chance = Chance(f"{seed} {number}")
    plain = clone(chance.choice(read_documents(_OBJECTS)).data) | {"metadata": {"labels": {"a": "b"}}}
    shape = shapes.shipped(plain["apiVersion"], plain["kind"]) or shapes.in_crd(CRD, "v1")
    assert shape
    edits = [_edit(plain, shape, chance) for _ in range(chance.choice((1, 1, 2, 3)))]
    for mode in MODES:
        obj, name = clone(plain), f"s{seed}-{number}-{mode}"
        obj["metadata"]["name"] = name
        if obj["kind"] == "CustomResourceDefinition":
            obj["spec"]["group"] = f"{name}.example.com"
            obj["metadata"]["name"] = f"things.{name}.example.com"
        yield {"id": name, "mode": mode, "object": obj, "edits": edits}


def _edit(obj: Object, shape: Shape, chance: Chance) -> str:
    path, at = chance.choice(list(_containers(obj, shape, ())))
    part = dig(obj, *path)
    if type(part) is list:
        part.append(clone(part[0]))
        return f"repeats {spell(path)}"
    served = {name for name, field in at.fields.items() if field != "any"}
    absent = sorted(served - part.keys() - _LEFT_ALONE) or ["other"]
    key = "unheardOf" if chance.random() < 0.12 else chance.choice(absent)
    field = at.field(key)
    values: list[Any] = [None, _ZEROS.get(field.type)] if field else [None, 1, {}, {"a": "b"}]
    part[key] = clone(chance.choice(values))
    return f"{spell((*path, key))}={part[key]!r}"


def _containers(value: Any, shape: Shape | None, path: KeyPath) -> Iterator[tuple[KeyPath, Shape]]:
    if shape and (type(value) is dict or (type(value) is list and value)):
        yield from [(path, shape)] * (3 if type(value) is dict else 1)
        for key, child in value.items() if type(value) is dict else enumerate(value):
            yield from _containers(child, shape.field(key) if type(key) is str else shape.item, (*path, key))
