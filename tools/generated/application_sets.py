"""ApplicationSets, over every generator that needs no more than a repository, and both kinds of template."""

from generated.choices import Chance, Files
from karplint.kube.objects import Object

_FLAT_TEXTS = [
    *("{{env}}", "{{ team }}-{{absent}}", "{{values.tier}}", "{{path}}", "{{path.basename}}/{{path[0]}}", "{{size}}"),
    *("{{path.filenameNormalized}}", "{{at.path.basenameNormalized}}", "{{cluster.name}} {{zones.1}}", "{{spot}}"),
    *("{{}}", "{{.env}}", "{{path.filename}}", "{{big}}"),
]
_GO_TEXTS = [
    *("{{.env}}", "{{ .team }}-{{ .absent }}", "{{.values.tier}}", "{{.path.path}}", "{{.absent.deeper}}", "{{.big}}"),
    *(
        "{{.path.basenameNormalized}}",
        "{{.at.path.basename}}",
        "{{.cluster.name}}",
        "{{.size}} {{.spot}}",
        "{{.zones}}",
    ),
    *('{{dig "spot" true .}}', '{{dig "cluster" "name" "none" .}}', '{{.spot | default "unset"}}', "{{toJson .zones}}"),
    *("{{range $i, $zone := .zones}}{{$i}}={{$zone}},{{$.env}};{{else}}none{{end}}", "{{/* note */}}x", '{{"{{"}}a}}'),
    *("{{with .cluster}}{{.name | upper}}{{else}}nowhere{{end}}", 'a {{- if eq (print .env) "prod" }} b {{- end }} c'),
    *(
        '{{printf "%v/%v" .env .size}}',
        '{{normalize "A_b.C!"}}',
        '{{print .env "_X" | normalize}}',
        "{{toYaml .cluster}}",
    ),
    *('{{cat "Feature/A b.c" .env "and-more" | slugify 14}}', '{{slugify 9 false "a-long.Branch"}}', "{{add1 .size}}"),
    *('{{$x := list 1 2}}{{join "+" $x}}', '{{hasKey . "team"}}', '{{index . "env"}}', "{{`{{ .raw }}`}}"),
    *('{{semverCompare ">1.2" "1.3.0"}}', '{{ternary "a" "b" (empty .team)}}', '{{(fromYaml "a: 1").a}}'),
    *("{{if .path}}{{index .path.segments 0}}{{end}}", '{{slugify "Some Name"}}'),
]
_GO_PATCH = """\
spec:
  project: other
  source:
    helm:
      valuesObject: {patched: "{{ .env }}"}
      valueFiles:
      {{- range .zones }}
        - {{ . }}.yaml
      {{- end }}
  {{- if .spot }}
  syncPolicy: {automated: {prune: true}}
  {{- end }}
"""
_DIRECTORIES = [
    "apps/*",
    "apps/**",
    "apps/*/*",
    "*",
    "apps/[ab]*",
    "apps/a",
    "apps/.*",
    "*/*/deep",
    "apps/?",
    "apps/*/",
]
_FILES = ["clusters/*.yaml", "clusters/**/*.json", "clusters/*/config.*", "clusters/prod.yaml", "clusters/eu", "*.conf"]


def repository(chance: Chance, name: str, url: str) -> Files:
    uses_go = chance.random() < 0.6
    maker = _Generators(chance, uses_go, url)
    texts = chance.some(_GO_TEXTS if uses_go else _FLAT_TEXTS, 5)
    helm = {"valueFiles": ["own.yaml"], "valuesObject": {"key " + texts[0]: [texts[-1], 1]}}
    template = {
        "metadata": {"name": "app", "annotations": {f"text-{index}": text for index, text in enumerate(texts)}},
        "spec": {
            "project": "default",
            "destination": {"name": "target", "namespace": "a"},
            "source": {"repoURL": "https://git.example.com/other.git", "path": "elsewhere", "helm": helm},
        },
    }
    spec = {
        "goTemplate": uses_go,
        "template": template,
        "generators": [maker.any(0) for _ in range(chance.choice([1, 1, 2]))],
    }
    spec |= chance.fields({"goTemplateOptions": (["missingkey=error"], ["missingkey=invalid"])}, 0.15)
    spec |= chance.fields({"syncPolicy": {"preserveResourcesOnDeletion": True}, "applyNestedSelectors": (True, False)})
    spec |= chance.fields({"templatePatch": _GO_PATCH if uses_go else "metadata: {labels: {env: '{{env}}'}}"})
    folders = ["apps/a", "apps/B_b", "apps/a/deep", "apps/.hidden", "apps/c/.git-like/deep", ".top/a"]
    return {
        **{f"{folder}/README.md": "text\n" for folder in folders},
        "clusters/prod.yaml": "env: prod\nsize: 3\nspot: false\nbig: 12000000\ncluster: {name: one}\nzones: [a, b]\n",
        "clusters/eu/config.json": '[{"env": "dev", "spot": true, "size": 1.5}, {"env": "qa", "team": "b"}]',
        "clusters/us/Config_A.yaml": "env: stage\nvalues: {tier: own}\n",
        "top.conf": "env: top\n",
        "deployer.yaml": {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "ApplicationSet",
            "metadata": {"name": name, "namespace": "argocd"},
            "spec": spec,
        },
    }


class _Generators:
    def __init__(self, chance: Chance, uses_go: bool, url: str) -> None:
        self._chance, self._uses_go, self._url = chance, uses_go, url

    def any(self, depth: int) -> Object:
        chance = self._chance
        kind = chance.choice(
            ["list", "git", "git", *(["matrix", "merge"] if chance.random() < 1 - 0.6 * depth else [])]
        )
        options = self._list() if kind == "list" else self._git() if kind == "git" else self._combined(kind, depth)
        if depth == 0 and chance.random() < 0.2:
            source = {"repoURL": "", "path": "own", "helm": {"valuesObject": {"own": 1}}}
            spec = {"project": "", "destination": {"namespace": "b"}, "source": source}
            options["template"] = {"metadata": {"annotations": {"own": "yes"}}, "spec": spec}
        selectors = (
            {"matchLabels": {"env": "prod"}},
            {"matchExpressions": [{"key": "env", "operator": "NotIn", "values": ["dev"]}]},
            {"matchExpressions": [{"key": "cluster.name", "operator": chance.choice(["Exists", "DoesNotExist"])}]},
            {"matchExpressions": [{"key": "spot", "operator": "In", "values": ["false"]}]},
        )
        return {kind: options, **chance.fields({"selector": selectors}, 0.15)}

    def _combined(self, kind: str, depth: int) -> Object:
        keys = self._chance.choice([["env"], ["env"], ["env", "team"], ["cluster.name"], ["path.basename"]])
        return {
            "generators": [self.any(depth + 1), self.any(depth + 1)],
            **({"mergeKeys": keys} if kind == "merge" else {}),
        }

    def _list(self) -> Object:
        chance = self._chance
        extras: Object = {"team": ("a", "b", ""), "values": {"tier": "listed"}}
        if self._uses_go:
            extras |= {"spot": (True, False), "size": (0, 2), "zones": ([], ["c"]), "cluster": {"name": "two", "id": 2}}
        elements = [{"env": env, **chance.fields(extras, 0.5)} for env in chance.some(["prod", "dev", "qa"])]
        return {"elements": elements, **chance.fields({"elementsYaml": "- {env: extra, size: 4}"}, 0.15)}

    def _git(self) -> Object:
        chance, dot = self._chance, "." if self._uses_go else ""
        field, patterns = chance.choice(
            [("directories", _DIRECTORIES), ("files", [*_FILES, f"clusters/{{{{{dot}env}}}}.yaml"])]
        )
        listed: list[Object] = [{"path": pattern} for pattern in chance.some(patterns, 2)]
        listed += [{"path": chance.choice(patterns), "exclude": True}] if chance.random() < 0.25 else []
        values = {"tier": chance.choice(["fixed", f"{{{{{dot}env}}}}", f"in-{{{{{dot}path.basename}}}}"])}
        extras = chance.fields({"pathParamPrefix": "at", "values": values, "requeueAfterSeconds": 60})
        return {"repoURL": self._url, "revision": "HEAD", field: listed, **extras}
