"""Applications, over every field of a source."""

from generated.choices import Chance, Files, component, config_map, deployment, kustomization, pool, weight_patch
from karplint.kube.objects import Object

_TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  values: {{ toJson .Values | quote }}
  release: {{ .Release.Name }} in {{ .Release.Namespace }}
  cluster: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}
"""
_TEST = "{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}\n"
_VALUES_FILES = [
    *("prod.yaml", "values.yaml", "absent.yaml", "../envs/a.yaml", "/envs/b.yaml", "../envs/*.yaml", "../envs/?.yaml"),
    *("/envs/**/*.yaml", "../envs/**/c.yaml", "../envs/{a,z}*.yaml", "none/*.yaml", "../envs/[^a].yaml"),
    *("../envs/$ARGOCD_APP_NAMESPACE.yaml", "${ARGOCD_APP_NAMESPACE}-own.yaml"),
]
_PARAMETER_VALUES = [
    *("text", "5", "05", "true", "null", "", "a,b", "a\\,b", "{a,b}", "a=b", "1.5", "$ARGOCD_APP_NAME", "$$5", "5$"),
    *("${ARGOCD_APP_NAMESPACE}-$ARGOCD_APP_SOURCE_PATH", "$NOT_SET", "$ARGOCD_APP_SOURCE_TARGET_REVISION", "a $1 b"),
    "$ARGOCD_APP_PROJECT_NAME",
]
_IMAGES = [
    *("web:9", "web=other/web", "web=other/web:8", "web=*:7", "web=third/web:*", "web@sha256:" + "a" * 64),
    *("example.com:5000/proxy:$ARGOCD_APP_NAMESPACE", "example.com:5000/proxy=proxy", "mirror/web:6"),
]


def repository(chance: Chance, name: str, url: str) -> Files:
    tool = chance.choice(["helm", "helm", "kustomize", "kustomize", "directory"])
    make_files, make_options = {
        "helm": (_chart, _helm_options),
        "kustomize": (_overlay, _kustomize_options),
        "directory": (_folder, _directory_options),
    }[tool]
    files, options = make_files(chance), make_options(chance)
    if tool != "directory" and chance.random() < 0.12:
        files = _chart(chance) | _overlay(chance) | files
    for file in (".argocd-source.yaml", f".argocd-source-{name}.yaml", ".argocd-source-other.yaml"):
        if chance.random() < 0.15:
            files[f"app/{file}"] = {tool: make_options(chance), **chance.fields({"path": "elsewhere"})}
    location = {"repoURL": url, "targetRevision": chance.choice(["HEAD", "main"])}
    source = {**location, "path": "app", **({tool: options} if options else {})}
    spec: Object = {"source": source}
    if tool == "helm" and chance.random() < 0.2:
        options.setdefault("valueFiles", []).append(chance.choice(["$shared/envs/b.yaml", "$shared/envs/*.yaml"]))
        spec = {"sources": [source | {"helm": options}, location | {"ref": "shared"}]}
    spec |= {"project": "default", "destination": {"name": "target", "namespace": "a"}}
    metadata = {"name": name, "namespace": "argocd"}
    return files | {
        "deployer.yaml": {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": metadata,
            "spec": spec,
        }
    }


def _chart(chance: Chance) -> Files:
    values_files = ["app/prod.yaml", "app/a-own.yaml", "envs/a.yaml", "envs/b.yaml", "envs/z.yaml", "envs/more/c.yaml"]
    return {
        "app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
        "app/values.yaml": {"last": "default", "nested": {"kept": 1, "dropped": 2}},
        "app/templates/seen.yaml": _TEMPLATE,
        "app/templates/test.yaml": _TEST,
        "app/crds/first.yaml": config_map("from-crds"),
        "app/script.sh": "#!/bin/sh\necho 'a,b' $HOME\n",
        **{file: {"last": file, "nested": {file: True}} for file in values_files},
        **chance.fields({"app/values.schema.json": '{"required": ["size"]}'}, 0.1),
    }


def _helm_options(chance: Chance) -> Object:
    parameters = [
        {"name": chance.choice(["size", "last", "nested.kept", "list[0]", "a\\.b"]), "value": value}
        | chance.fields({"forceString": True})
        for value in chance.some(_PARAMETER_VALUES, 4)
    ]
    file = {"name": chance.choice(["script", "last"]), "path": chance.choice(["script.sh", "/envs/a.yaml", "absent"])}
    return chance.fields({"valueFiles": chance.some(_VALUES_FILES), "parameters": parameters}, 0.6) | chance.fields(
        {
            "values": ("last: inline\nsize: $ARGOCD_APP_NAME\n", "nested: {dropped: null}\nflag: yes\n"),
            "valuesObject": ({"last": "object", "size": 1000000}, {"nested": {"kept": "1"}}),
            "fileParameters": [file],
            "releaseName": "named",
            "namespace": "other",
            "kubeVersion": ("1.29.0", "v1.30.2"),
            "apiVersions": ["example.com/v1"],
            "version": "v3",
            **dict.fromkeys(("skipCrds", "skipTests", "skipSchemaValidation", "passCredentials"), (True, False)),
            "ignoreMissingValueFiles": True,
        }
    )


def _overlay(chance: Chance) -> Files:
    return {
        "app/kustomization.yaml": kustomization(chance, ["objects.yaml"]),
        "app/objects.yaml": [deployment(), pool(weight=1)],
        "app/patch.yaml": pool(limits={"cpu": 10}),
        **component("part"),
    }


def _kustomize_options(chance: Chance) -> Object:
    switches = ("forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst", "ignoreMissingComponents")
    return chance.fields(
        {
            "namePrefix": "app-",
            "nameSuffix": "-app",
            "namespace": "app",
            "images": chance.some(_IMAGES, 2),
            "replicas": ([{"name": "web", "count": 2}], [{"name": "web", "count": "3"}]),
            "commonLabels": ({"team": "app"}, {"tier": "$ARGOCD_APP_NAMESPACE", "x": "1"}),
            "commonAnnotations": ({"note": "app"}, {"by": "${ARGOCD_APP_NAME}: a, b"}),
            "patches": chance.some([weight_patch(9), {"path": "patch.yaml"}]),
            "components": (["../part"], ["../part"], ["../absent", "../part"]),
            "labelWithoutSelector": True,
            "kubeVersion": "1.30.0",
            "apiVersions": ["example.com/v1"],
            **dict.fromkeys(switches, True),
        },
        0.4,
    ) | chance.fields({"labelIncludeTemplates": True}, 0.15)


def _folder(chance: Chance) -> Files:
    paths = ["b.yml", "c.YAML", ".hidden.yaml", "sub/d.yaml", "sub/deep/e.yaml", ".dot/f.yaml", "g.yaml.txt"]
    files: Files = {f"app/{path}": config_map(f"file-{index}") for index, path in enumerate(paths)}
    extras = {
        "app/h.json": '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}',
        "app/settings.yaml": "size: 3\n",
        "app/skipped.yaml": "# +argocd:skip-file-rendering\n{apiVersion: v1, kind: Pod, metadata: {name: skip}}\n",
        "app/list.yaml": {"apiVersion": "v1", "kind": "List", "items": [config_map("listed")]},
        "app/empty.yaml": "---\n# nothing\n---\n",
    }
    return {"app/a.yaml": pool(weight=1)} | files | chance.fields(extras, 0.5)


def _directory_options(chance: Chance) -> Object:
    patterns = ("*.yaml", "{a.yaml,sub/*}", "sub/**", "*/e.yaml", "?.y*ml", "[ab].*", "**/*.yaml", "{*.json,*.yml}")
    return chance.fields({"recurse": (True, True, False), "include": patterns, "exclude": patterns}, 0.5)
