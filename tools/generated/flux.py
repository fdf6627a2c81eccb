"""Flux Kustomizations, over every field that `flux build` can act on without a cluster."""

from generated.choices import Chance, Files, component, config_map, deployment, kustomization, pool, weight_patch

_EXPRESSIONS = [
    *("${a}", "${a}", "${b}", "x-${a}", "${a}${b}", "${unset}", "${unset:=5}", "${unset:-a b}", "${a:=other}", "$a"),
    *(
        "${unset=true}",
        "$${a}",
        "$$a",
        "${a}: b",
        "*${a}",
        " ${a}",
        "line\n${b}\n",
        "${text^^}",
        "${text^}",
        "${#text}",
    ),
    *(
        "${text:2}",
        "${text:1:3}",
        "${text/-/_}",
        "${text//-/_}",
        "${text#*-}",
        "${text##*-}",
        "${text%-*}",
        "${text%%-*}",
    ),
    *("${text/#one/1}", "${text/%three/3}", "${unset:=${a}}", "${quote}${a}${quote}", "${text,,}", "${a:+set}"),
]
_VALUES = ["5", "007", "1.50", "true", "no", "text", "", "null", "[1, 2]", '"6"', "1e3", "two\nlines", "a #b", "10%"]


def repository(chance: Chance, name: str, url: str) -> Files:
    settings = config_map(
        "settings", **{f"key{index}": text for index, text in enumerate(chance.some(_EXPRESSIONS, 5))}
    )
    settings["data"] |= chance.fields({"key-${text}": "value", "list": [chance.choice(_EXPRESSIONS)]}, 0.2)
    switch = {"kustomize.toolkit.fluxcd.io/substitute": chance.choice(["disabled", "enabled"])}
    settings["metadata"] |= chance.fields({"labels": switch, "annotations": switch}, 0.12)
    files: Files = {"app/objects.yaml": [deployment(), pool(weight=1), settings], **component("part")}
    if chance.random() < 0.5:
        files["app/kustomization.yaml"] = kustomization(chance, ["objects.yaml"])
    files |= {"app/overlay/kustomization.yaml": {"resources": ["one.yaml"], "nameSuffix": "-inner"}}
    files |= {f"app/overlay/{file}.yaml": config_map(file) for file in ("one", "unlisted")}
    local = config_map("local")
    local["metadata"]["annotations"] = {"config.kubernetes.io/local-config": "true"}
    files |= chance.fields(
        {
            "app/sub/deep/more.yml": config_map("deep"),
            "app/.hidden/more.yaml": config_map("hidden"),
            "app/more.json": '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}',
            "app/words.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: words}, spec: [yes, 010, '${a}']}",
            "app/local.yaml": local,
            "app/list.yaml": {"apiVersion": "v1", "kind": "List", "items": [config_map("listed")]},
        }
    )
    variables = {"a": chance.choice(_VALUES), "b": chance.choice(_VALUES), "text": "one-Two-three", "quote": '"'}
    spec = {
        "interval": "5m",
        "prune": True,
        "path": chance.choice(["./app", "app", "./app/"]),
        "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
        "kubeConfig": {"secretRef": {"name": "target"}},
        **chance.fields({"postBuild": ({"substitute": variables},) * 9 + ({},)}, 0.8),
        **chance.fields(
            {
                "targetNamespace": "flux",
                "namePrefix": "flux-",
                "nameSuffix": "-flux",
                "images": ([{"name": "web", "newTag": "9"}], [{"name": "web", "newName": "other/web"}]),
                "patches": [weight_patch(9)],
                "components": (["../part"], ["../part"], ["../absent", "../part"]),
                "ignoreMissingComponents": True,
                "commonMetadata": {"labels": {"team": "flux"}, "annotations": {"note": "flux"}},
                "wait": True,
            }
        ),
    }
    metadata = {"name": name, "namespace": "flux-system"}
    deployer = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata}
    return files | {"deployer.yaml": deployer | {"spec": spec}}
