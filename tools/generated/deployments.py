"""A repository for each deployer that delivers a pool and a class, and one random edit of it."""

import re

from generated.choices import Chance, Files

_POOL = """\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  weight: WEIGHT
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
"""
_CLASS = """\
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: ROLE
  amiSelectorTerms: [{alias: al2023@v20260101}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
"""
_CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: nodes\nversion: 0.1.0\n",
    "chart/values.yaml": "enabled: true\nweight: 1\nrole: alpha\n",
    "chart/values-alpha.yaml": "role: alpha\nweight: 2\n",
    "chart/values-bravo.yaml": "role: bravo\nenabled: true\n",
    "chart/templates/pool.yaml": "{{- if .Values.enabled }}\n"
    + _POOL.replace("WEIGHT", "{{ .Values.weight }}")
    + "{{- end }}\n",
    "chart/templates/class.yaml": _CLASS.replace("ROLE", "{{ .Values.role | quote }}"),
}
_PLAIN = {
    f"{name}/{kind}.yaml": text.replace("WEIGHT", "1").replace("ROLE", name)
    for name in ("alpha", "bravo")
    for kind, text in (("pool", _POOL), ("class", _CLASS))
}
_OVERLAYS = {
    "alpha/kustomization.yaml": "resources:\n  - pool.yaml\n  - class.yaml\n",
    "bravo/kustomization.yaml": "resources:\n  - pool.yaml\n  - class.yaml\n",
    "overlay/kustomization.yaml": "resources:\n  - ../alpha\npatches:\n  - path: patch.yaml\n",
    "overlay/patch.yaml": _POOL.partition("  template:")[0].replace("WEIGHT", "3"),
}
_APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: nodes, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  source:
    repoURL: ADDRESS
"""
_HELM_SOURCE = """\
    path: chart
    helm:
      valueFiles:
        - values-alpha.yaml
      parameters:
        - {name: weight, value: "4"}
"""
_KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: nodes, namespace: flux-system}
spec:
  interval: 1m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute:
      role: alpha
"""
_HELMFILE = """\
environments:
  target:
    values:
      - alpha.yaml
---
templates:
  usual:
    values:
      - chart/values-alpha.yaml
releases:
  - name: nodes
    chart: ./chart
    installed: true
    inherit:
      - template: usual
    values:
      - role: {{ .Values | get "role" "alpha" }}
"""
_TERRAFORM = """\
variable "role" {
  default = "alpha"
}
locals {
  weights = { alpha = 1, bravo = 2 }
  enabled = true
}
resource "kubectl_manifest" "pool" {
  count     = local.enabled ? 1 : 0
  yaml_body = templatefile("pool.tftpl", { weight = local.weights["alpha"] })
}
resource "kubectl_manifest" "class" {
  yaml_body = templatefile("class.tftpl", { role = var.role })
}
"""
_SWAPS = [
    (r"alpha(?!1)", "bravo"),
    ("bravo", "alpha"),
    ("true", "false"),
    ("amd64", "arm64"),
    ("general", "other"),
    (r"(?<=[ \"])[1-4]\b", "7"),
    ("20260101", "20260202"),
    ("-1\\b", "-2"),
]


def repository(chance: Chance, deployer: str, url: str) -> Files:
    """The Application or the Flux Kustomization is in deployer.yaml."""
    application = _APPLICATION.replace("ADDRESS", url)
    substituted = {"alpha/class.yaml": _CLASS.replace("ROLE", "${role}")}
    choices: dict[str, list[Files]] = {
        "argocd": [
            _CHART | {"deployer.yaml": application + _HELM_SOURCE},
            _PLAIN | {"deployer.yaml": application + "    path: alpha\n"},
            _PLAIN | _OVERLAYS | {"deployer.yaml": application + "    path: overlay\n"},
        ],
        "flux": [
            _PLAIN | substituted | {"deployer.yaml": _KUSTOMIZATION + "  path: ./alpha\n"},
            _PLAIN | _OVERLAYS | substituted | {"deployer.yaml": _KUSTOMIZATION + "  path: ./overlay\n"},
        ],
        "helmfile": [
            _CHART | {"helmfile.yaml.gotmpl": _HELMFILE, "alpha.yaml": "role: alpha\n", "bravo.yaml": "role: bravo\n"}
        ],
        "terraform": [
            {
                "main.tf": _TERRAFORM,
                "pool.tftpl": _POOL.replace("WEIGHT", "${weight}"),
                "class.tftpl": _CLASS.replace("ROLE", "${role}"),
                # The real program is given prod.tfvars by name.
                chance.choice(["terraform.tfvars", "prod.tfvars"]): 'role = "bravo"\n',
            }
        ],
    }
    return chance.choice(choices[deployer])


def edited(chance: Chance, files: Files) -> Files:
    """With one word swapped, one line deleted, or one file deleted or moved."""
    name = chance.choice(sorted(files))
    text, others = files[name], {other: content for other, content in files.items() if other != name}
    words = [(match, new) for pattern, new in _SWAPS for match in re.finditer(pattern, text)]
    way = chance.choices(["word", "line", "delete", "move"], [6 * bool(words), 2, 1, 1])[0]
    if way == "word":
        match, new = chance.choice(words)
        return others | {name: text[: match.start()] + new + text[match.end() :]}
    if way == "line":
        lines = text.splitlines(keepends=True)
        # One Application of the wrong shape would stop Argo CD from listing any.
        free = [index for index, line in enumerate(lines) if name != "deployer.yaml" or not line.endswith(":\n")]
        del lines[chance.choice(free)]
        return others | {name: "".join(lines)}
    return others | ({f"attic/{name.replace('/', '-')}": text} if way == "move" else {})
