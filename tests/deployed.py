"""Small repositories, one for each deployer. Each has two environments, and a fault in a pool and in a workload."""

import json
import re

from support import application, controller, folder_source, node_class, pool, workload

from karplint.kube.yaml.writer import stream

ENVIRONMENTS = ("dev", "prod")
CHART = 'apiVersion: "v2"\nname: "{name}"\nversion: "0.1.0"\n'
SELECTOR = {"karpenter.sh/nodepool": "general"}
SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "api"}, "spec": {"ports": [{"port": 80}]}}
CLUSTER = """\
terraform {
  required_version = ">= 1.5"
}
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  version = "~> 21.0"
  name = "prod"
  kubernetes_version = "1.33"
  authentication_mode = "API"
}
"""
ROLES = """\
module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.2.0"
  cluster_name = module.eks.cluster_name
  node_iam_role_name = local.role
  node_iam_role_use_name_prefix = false
}
"""


def quoted(*objects):
    """YAML with its words in quotes, so that most cuts leave a text that does not parse."""
    return re.sub(r"(?m)(: )([A-Za-z][\w./@-]*)$", r'\1"\2"', stream(objects).removeprefix("---\n"))


def nodes(name="general"):
    """The class has a fault. The pool has none, so that the workloads are checked."""
    return [pool(name), node_class(), node_class("spare", tags={"team": 1})]


def api(**more):
    return workload(**{"requests": {"cpu": "5000"}, "nodeSelector": SELECTOR, **more})


def charts():
    """A chart of pools and a chart of a workload. Only the values of each environment show the faults."""
    pools = quoted(*nodes()).replace("team: 1", "team: {{ toJson .Values.team }}")
    web = quoted(api(nodeSelector="HERE")).replace('"HERE"', "{{ toJson .Values.selector }}")
    files = {"charts/pools/templates/all.yaml": pools, "charts/pools/values.yaml": 'team: "a"\n'}
    files |= {"charts/web/templates/all.yaml": web, "charts/web/values.yaml": "selector: {}\n"}
    for name, values in (("pools", 'note: "a"\nteam: 1\n'), ("web", quoted({"note": "a", "selector": SELECTOR}))):
        files[f"charts/{name}/Chart.yaml"] = CHART.format(name=name)
        files |= {f"charts/{name}/values-{env}.yaml": values for env in ENVIRONMENTS}
    return files


def folders(with_kustomizations=False):
    files = {}
    for env in ENVIRONMENTS:
        own = {"compute": {"a.yaml": quoted(*nodes())}, "web": {"a.yaml": quoted(SERVICE), "b.yaml": quoted(api())}}
        for folder, listed in own.items():
            listing = {"kustomization.yaml": json.dumps({"resources": list(listed)})} if with_kustomizations else {}
            files |= {f"clusters/{env}/{folder}/{name}": text for name, text in (listed | listing).items()}
    return files


def applications(source_of, names):
    return {
        f"argocd/{env}/{number}.yaml": quoted(application(f"{env}-{number}", source_of(env, name), f"https://{env}"))
        for env in ENVIRONMENTS
        for number, name in enumerate(names)
    }


def argocd_folders(with_kustomizations=False):
    apps = applications(lambda env, name: folder_source(f"clusters/{env}/{name}"), ("compute", "web"))
    return folders(with_kustomizations) | apps


def argocd_charts():
    def source(env, name):
        return folder_source(f"charts/{name}", helm={"valueFiles": [f"values-{env}.yaml"]})

    return charts() | applications(source, ("pools", "web"))


def application_sets():
    files = folders() | {f"targets/{env}.json": json.dumps({"env": env}) for env in ENVIRONMENTS}
    for name in ("compute", "web"):
        made = application(f"{name}-{{{{env}}}}", folder_source(f"clusters/{{{{env}}}}/{name}"), "https://{{env}}")
        generator = {"git": {"repoURL": made["spec"]["source"]["repoURL"], "files": [{"path": "targets/*.json"}]}}
        spec = {"generators": [generator], "template": {"metadata": made["metadata"], "spec": made["spec"]}}
        files[f"argocd/{name}.yaml"] = quoted(
            made | {"kind": "ApplicationSet", "metadata": {"name": name}, "spec": spec}
        )
    return files


def flux_object(group, kind, name, env, **spec):
    spec |= {"interval": "1m", "kubeConfig": {"secretRef": {"name": env}}}
    metadata = {"name": f"{env}-{name}", "namespace": "flux-system"}
    return quoted({"apiVersion": group, "kind": kind, "metadata": metadata, "spec": spec})


def flux():
    git, files = {"kind": "GitRepository", "name": "flux-system"}, charts() | folders(with_kustomizations=True)
    for env, name in (("dev", "compute"), ("dev", "web")):
        spec = {"sourceRef": git, "prune": True, "path": f"./clusters/{env}/{name}"}
        files[f"flux/{env}-{name}.yaml"] = flux_object(
            "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, env, **spec
        )
    for env, name in (("prod", "pools"), ("prod", "web")):
        values = [f"charts/{name}/values.yaml", f"charts/{name}/values-{env}.yaml"]
        chart = {"spec": {"chart": f"./charts/{name}", "sourceRef": git, "valuesFiles": values}}
        files[f"flux/{env}-{name}.yaml"] = flux_object(
            "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, env, chart=chart
        )
    return {name: text for name, text in files.items() if "clusters/prod" not in name and "values-dev" not in name}


def helmfile():
    releases = [
        {"name": name, "chart": f"./charts/{name}", "values": [f"{number}.yaml.gotmpl"]}
        for number, name in enumerate(("pools", "web"))
    ]
    files = {name: text for name, text in charts().items() if "values-" not in name}
    environments = {env: {"values": [f"settings/{env}.yaml"]} for env in ENVIRONMENTS}
    files |= {f"settings/{env}.yaml": quoted({"note": "a", "team": 1, "place": SELECTOR}) for env in ENVIRONMENTS}
    files |= {"0.yaml.gotmpl": "team: {{ .Values.team }}\n", "1.yaml.gotmpl": "selector: {{ toJson .Values.place }}\n"}
    return files | {"helmfile.yaml": quoted({"environments": environments}, {"releases": releases})}


def module_of_pools(folder):
    body = 'templatefile("${path.module}/${each.key}.tftpl", { team = var.team })'
    resource = f'resource "kubectl_manifest" "all" {{\n  for_each = toset(["a", "b"])\n  yaml_body = {body}\n}}\n'
    return {
        f"{folder}/main.tf": resource,
        f"{folder}/variables.tf": 'variable "team" {\n  type = any\n  default = "a"\n}\nvariable "note" {}\n',
        f"{folder}/a.tftpl": quoted(pool()),
        f"{folder}/b.tftpl": quoted(node_class(tags={"team": 1})).replace("team: 1", "team: ${team}"),
    }


def terraform():
    return module_of_pools("infra") | {f"infra/{env}.tfvars": 'note = "b"\nteam = 1\n' for env in ENVIRONMENTS}


def terraform_modules():
    call = 'terraform {\n  required_version = ">= 1.5"\n}\nmodule "a" {\n  source = "../../modules/a"\n  team = 1\n}\n'
    return module_of_pools("modules/a") | {f"envs/{env}/main.tf": call for env in ENVIRONMENTS}


def terragrunt():
    unit = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    unit += 'terraform {\n  source = "../../../modules/a"\n}\n'
    files = {f"live/{env}/a/terragrunt.hcl": unit for env in ENVIRONMENTS}
    return module_of_pools("modules/a") | files | {"live/root.hcl": 'inputs = {\n  note = "b"\n  team = 1\n}\n'}


def terragrunt_with_computed_sources():
    unit = 'terraform { source = "${get_repo_root()}/modules/a" }\ninputs = { note = "b", team = 1 }\n'
    return module_of_pools("modules/a") | {f"live/{region}/a/terragrunt.hcl": unit for region in ("eu", "us")}


def account():
    """Plain manifests, whose class names a role that the Terraform beside them does not create."""
    files = {"infra/main.tf": CLUSTER, "infra/iam.tf": ROLES, "infra/locals.tf": 'locals {\n  role = "prod-nodes"\n}\n'}
    objects = {"a.yaml": controller("1.8.2", CLUSTER_NAME="prod"), "b.yaml": pool(), "c.yaml": node_class()}
    return files | {f"k8s/{name}": quoted(obj) for name, obj in objects.items()}


REPOSITORIES = {
    "kubectl": folders,
    "helm": lambda: {name: text for name, text in charts().items() if "/web/" not in name},
    "kustomize": lambda: (
        folders(with_kustomizations=True)
        | {f"clusters/{env}/kustomization.yaml": 'resources: ["compute", "web"]\n' for env in ENVIRONMENTS}
    ),
    "argocd-folders": argocd_folders,
    "argocd-overlays": lambda: argocd_folders(with_kustomizations=True),
    "argocd-charts": argocd_charts,
    "application-sets": application_sets,
    "flux": flux,
    "helmfile": helmfile,
    "terraform": terraform,
    "terraform-modules": terraform_modules,
    "terragrunt": terragrunt,
    "terragrunt-computed": terragrunt_with_computed_sources,
    "account": account,
}
