"""ApplicationSets with cluster generators, and the Secrets of their clusters. Every selector matches some cluster."""

import base64

from generated.choices import Chance, Files
from karplint.kube.objects import Object

_FLAT_TEXTS = [
    *("{{name}}", "{{nameNormalized}}", "{{server}}", "{{project}}", "{{metadata.labels.env}}", "{{values.tier}}"),
    *("{{metadata.annotations.example.com/version}}", "{{metadata.labels.absent}}", "{{config}}", "{{team}}"),
]
_GO_TEXTS = [
    *("{{.name}}", "{{.nameNormalized}}", "{{.server}}", "{{.project}}", "{{.metadata.labels.env}}", "{{.config}}"),
    *('{{index .metadata.annotations "example.com/version"}}', "{{.values.tier}}", "{{.team}}"),
    *("{{range $key, $value := .metadata.labels}}{{$key}}={{$value}},{{end}}", "{{.metadata.labels.absent}}"),
    *('{{if eq .metadata.labels.env "prod"}}large{{else}}small{{end}}', '{{.metadata.labels.gpu | default "no"}}'),
    *("{{toJson .metadata}}", '{{index .metadata.labels "absent"}}', "{{if .metadata.labels.gpu}}gpu{{end}}"),
]
# Argo CD lists the clusters in any order.
_FLAT_LIST_TEXT = "{{$all := list}}{{range .clusters}}{{$all = append $all .values.tier}}{{end}}{{sortAlpha $all}}"
_SELECTORS: list[Object] = [
    {},
    {"matchLabels": {"env": "prod"}},
    {"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}},
    {"matchExpressions": [{"key": "env", "operator": "In", "values": ["prod", "dev"]}]},
    {"matchExpressions": [{"key": "env", "operator": "NotIn", "values": ["dev"]}]},
    {"matchExpressions": [{"key": "gpu", "operator": "DoesNotExist"}], "matchLabels": {"env": "prod"}},
    {"matchExpressions": [{"key": "env", "operator": "Exists"}]},
]


def repository(chance: Chance, name: str, _url: str) -> Files:
    uses_go = chance.random() < 0.6
    generator = _generator(chance, uses_go)
    texts = chance.some(_GO_TEXTS if uses_go else _FLAT_TEXTS, 4)
    if uses_go and "clusters" in generator and chance.random() < 0.15:
        generator["clusters"] |= {"flatList": True, "values": {"tier": "of-{{.name}}"}}
        texts = [_FLAT_LIST_TEXT]
    source = {"repoURL": "https://git.example.com/other.git", "path": "elsewhere"}
    template = {
        "metadata": {"name": "app", "annotations": {f"text-{index}": text for index, text in enumerate(texts)}},
        "spec": {"project": "default", "destination": {"name": "target", "namespace": "a"}, "source": source},
    }
    spec = {"goTemplate": uses_go, "template": template, "generators": [generator]}
    spec |= chance.fields({"goTemplateOptions": (["missingkey=error"],)}, 0.2)
    metadata = {"name": name, "namespace": "argocd"}
    return {
        "deployer.yaml": {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "ApplicationSet",
            "metadata": metadata,
            "spec": spec,
        },
        "clusters.yaml": _secrets(chance),
    }


def _secrets(chance: Chance) -> list[Object]:
    """Argo CD's own cluster always has one: without it, karplint takes the labels of that cluster to be unknown."""
    clusters = {"Prod_EU.1": "prod", "hub": "ops", **{name: name for name in chance.some(["dev", "qa"], 2)}}
    secrets = []
    for index, (name, env) in enumerate(clusters.items()):
        labels = {"argocd.argoproj.io/secret-type": "cluster", "env": env}
        labels |= chance.fields({"gpu": "true"}, 0.5) if index else {}
        metadata = {"name": f"cluster-{index}", "namespace": "argocd", "labels": labels}
        metadata |= chance.fields({"annotations": {"example.com/version": f"1.{index}.0"}}, 0.8)
        server = "https://kubernetes.default.svc" if name == "hub" else f"https://127.0.0.1:1/{index}"
        fields = {"name": name, "server": server, "config": "{}", **chance.fields({"project": "team"})}
        encoded = {key: base64.b64encode(value.encode()).decode() for key, value in fields.items()}
        content = chance.choice([{"stringData": fields}, {"data": encoded}])
        secrets.append({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, **content})
    return secrets


def _generator(chance: Chance, uses_go: bool) -> Object:
    dot = "." if uses_go else ""

    def clusters() -> Object:
        tiers = ("fixed", f"of-{{{{{dot}name}}}}", f"{{{{{dot}metadata.labels.env}}}}")
        values = {"values": {"tier": chance.choice(tiers)}} if chance.random() < 0.5 else {}
        return {"clusters": {"selector": chance.choice(_SELECTORS), **values}}

    listed = {"list": {"elements": [{"team": "a", "stage": "prod"}, {"team": "b", "stage": "ops"}]}}
    by_stage = {"clusters": {"selector": {"matchLabels": {"env": f"{{{{{dot}stage}}}}"}}}}
    overrides = {"list": {"elements": [{"name": "hub", "team": "c"}]}}
    return chance.choice(
        [
            clusters(),
            clusters(),
            clusters() | {"selector": {"matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["dev"]}]}},
            {"matrix": {"generators": [clusters(), listed]}},
            {"matrix": {"generators": [listed, by_stage]}},
            {"merge": {"mergeKeys": ["server"], "generators": [clusters(), clusters()]}},
            {"merge": {"mergeKeys": ["name"], "generators": [clusters(), overrides]}},
        ]
    )
