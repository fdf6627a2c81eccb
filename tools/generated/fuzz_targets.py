"""What fuzz.py damages, and how each result is read. Only an error that the caller expects may come of it."""

import random
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from generated import expressions, fuzz_repositories
from generated.choices import Chance
from karplint.cli import cli
from karplint.engine import examples, rules
from karplint.karpenter import amis, cron, feature_gates, releases
from karplint.karpenter.userdata import formats, overrides
from karplint.kube.duration import parse_duration
from karplint.kube.objects import walk
from karplint.kube.quantity import parse_quantity
from karplint.kube.yaml import surgery
from karplint.kube.yaml.patches import Patch, Put, Remove, Rename
from karplint.model.source_text import SourceText
from karplint.sources.argocd import globs, template_functions
from karplint.sources.flux import envsubst
from karplint.sources.gotemplate.expand import Dialect, TemplateJob, expand_all
from karplint.sources.programs import Programs, RenderError
from karplint.sources.render.helm_values import set_layer
from karplint.sources.session import Session
from karplint.sources.unread import definitions
from karplint.sources.workspace import Workspace


class Target(NamedTuple):
    seeds: Callable[[], list[str]]
    read: Callable[[str, random.Random], None]


_YAML = [
    "a: &x {b: [1, 'two', \"three\"], c: ~} # note\nd:\n  <<: *x\n  e: |+\n    text\n\n  f: >-\n    folded\n",
    "%YAML 1.1\n---\n? [a]\n: !!str 1\n...\n---\n- - 0x1F\n  - 1_000\n- {a: b:c, url: https://x}\n",
    '{"apiVersion": "v1", "kind": "List", "items": [{"a": 1.5e3}]}\n{"b": null}',
]
_GO_TEMPLATES = [
    "{{ .a }}-{{ .path.basename | normalize }}{{/* note */}}",
    '{{- range $i, $v := .list }}{{ if eq $v "x" }}{{ $i }}{{ else if .open }}b{{ else }}c{{ end }}{{- end }}',
    '{{ with .missing }}{{ .b }}{{ end }}{{ dig "a" "b" "c" . }}{{ index .path "basename" | slugify 5 }}',
    '{{ define "x" }}{{ `raw` }}{{ end }}{{ template "x" . }}{{ $x := (printf "%s" .a) }}{{ $.a }}',
]
_USER_DATA = [
    '[settings.kubernetes]\nmax-pods = 110\n"eviction-hard"."memory.available" = "5%"\n'
    '[settings.kubernetes.kube-reserved]\ncpu = "1"\n',
    "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
    "spec:\n  kubelet:\n    config:\n      maxPods: 110\n    flags: [--v=2]\n",
    "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=110'\n",
    "#cloud-config\nruncmd: [ls]\n",
]
_MIME = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: {}\n\n{}\n--B--\n'
_SMALL_TEXTS = [
    *("0 9-17/2 1,15 jan-jun mon-fri", "@weekly", "TZ=UTC */5 * * * ?", "1h30m0.5s", "1.5Gi", "100m", "1e3"),
    *("${A:=x}-${B:1:2}$${C}${#A}${A//a/b}${A^^}${A%%x*}", "apps/**/{a,b}/[!c-d]?*.yaml", "A=true,B=false"),
    "a.b[0].c=1,d={x,y},e\\.f=null",
]


def _manifests() -> list[str]:
    found = [examples.example_of(rule, "bad").get("manifests", "") for rule in rules.built_in().values()]
    suppressed = [text.replace("\n", " # karplint: ignore[schema, budget/never-lifts] why\n", 3) for text in found[::5]]
    return list(filter(None, [*found, *suppressed]))


def _terraform() -> list[str]:
    variables = "".join(f'variable "{name}" {{}}\n' for name in expressions.VARIABLES)
    pool = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: ${local.a}\nspec:\n  weight: 0\n"
    resource = 'resource "kubectl_manifest" "a" {{\nfor_each = toset(["a"])\nyaml_body = <<-E\n{}\nE\n}}\n'
    chances = [Chance(str(number)) for number in range(300)]
    return [
        f"locals {{\na = {expressions.expression(chance)}\n}}\n"
        + resource.format(pool + expressions.template(chance))
        + variables
        for chance in chances
    ]


def _read_yaml(text: str, dice: random.Random) -> None:
    source = SourceText("a.yaml", given=text)
    for index, document in enumerate(source.documents[:3]):
        path = dice.choice([path for path, _ in walk(document.data)])
        source.locate(index, path)
        patches: list[Patch] = [Put(path, dice.choice([1, "a: b", {"x": ["y"]}])), Remove(path), Rename(path, "new")]
        with suppress(surgery.CannotEdit):
            if path:
                surgery.apply(text, dice.choice(patches if type(path[-1]) is str else patches[:2]))


class _WithoutPrograms(Programs):
    def run(self, name: str, arguments: list[str], timeout: float, memory: int = 0) -> bytes:
        raise RenderError(f"{name} is not what is tested")


def _read_go_template(text: str, dice: random.Random) -> None:
    job = TemplateJob(text, {"a": "b", "list": ["x"], "path": {"basename": "c"}}, is_open=dice.random() < 0.5)
    with Session() as session, suppress(RenderError):
        session.programs, dialect = _WithoutPrograms(), Dialect(template_functions.translate, dice.random() < 0.5)
        expand_all([job], dialect, Workspace(session, session.work_tree, "."))


def _read_user_data(text: str, dice: random.Random) -> None:
    family = dice.choice(["Bottlerocket", "AL2023", *amis.POD_DISKS])
    if not list(formats.faults(family, text, releases.NEWEST)):
        lost = overrides.lost_settings(family, text, dice.choice([{}, {"maxPods": 5}]), releases.NEWEST)
        overrides.text_without(family, text, [one.setting for one in lost]) if lost else None


def _read_small_text(text: str, _dice: random.Random) -> None:
    with suppress(cron.CronError):
        cron.parse(text)
    with suppress(RenderError):
        envsubst.expand(text, {"A": "banana", "B": "x"}, are_all_known=True)
    with suppress(RenderError):
        set_layer(text)
    for matches in (
        globs.matches_anywhere,
        globs.matches_by_folder,
        globs.matches_at_its_depth,
        globs.matches_as_git_does,
    ):
        with suppress(RenderError):
            matches("apps/one/two/a/banana-banana-banana-banana.yaml", text)
    for read in (cron.valid_spelling, parse_duration, parse_quantity, feature_gates.malformed):
        read(text)


def _through_the_command_line(file: str, *commands: str) -> Callable[[str, random.Random], None]:
    def read(text: str, dice: random.Random) -> None:
        Path(file).write_bytes(text.encode())
        list(definitions.in_text(text))
        CliRunner().invoke(cli, dice.choice(commands).split(), env={"KARPLINT_DEBUG": "1"}, catch_exceptions=False)

    return read


def _user_data() -> list[str]:
    types = ("application/node.eks.aws", "text/x-shellscript")
    return [*_USER_DATA, *(_MIME.format(kind, part) for kind in types for part in _USER_DATA[1:3])]


_CHECKS = ("check", "check --diff --unsafe-fixes")
TARGETS = {
    "yaml": Target(lambda: [*_YAML * 10, *_manifests()], _read_yaml),
    "terraform": Target(_terraform, _through_the_command_line("main.tf", *_CHECKS)),
    "go-template": Target(lambda: _GO_TEMPLATES, _read_go_template),
    "user-data": Target(_user_data, _read_user_data),
    "small-texts": Target(lambda: _SMALL_TEXTS, _read_small_text),
    "manifests": Target(_manifests, _through_the_command_line("a.yaml", *_CHECKS, "migrate", "fit")),
    "infrastructure": Target(fuzz_repositories.infrastructure, fuzz_repositories.read_files),
    "fleet": Target(fuzz_repositories.fleets, fuzz_repositories.read_files),
    "crd": Target(fuzz_repositories.crds, fuzz_repositories.read_crd),
    "cache": Target(lambda: [""], fuzz_repositories.damage_the_cache),
}
