"""Compares `karplint render` with the real Argo CD, `flux build` and helmfile, on generated repositories.

    python tools/compare_render.py [applications] [applicationsets] [clusters] [flux] [helmfile] [--count N] [--seed N]

Two results agree if they hold the same objects, or if both are errors. The programs that it needs are those that
.ci/run installs. All servers listen on loopback only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from click.testing import CliRunner
from generated import application_sets, applications, cluster_generators, flux, helmfiles
from generated.choices import Chance, Files
from real.argocd import ArgoCd, Refused, argocd, commit

from karplint.cli import cli
from karplint.kube.objects import Object, mapping
from karplint.kube.yaml.reader import read_documents
from karplint.kube.yaml.writer import stream

GENERATORS: dict[str, Callable[[Chance, str, str], Files]] = {
    "applications": applications.repository,
    "applicationsets": application_sets.repository,
    "clusters": cluster_generators.repository,
    "flux": flux.repository,
    "helmfile": helmfiles.repository,
}
_GENERATE_APPLICATIONS = ("applicationsets", "clusters")
# What each program adds to mark an object as its own.
_OWNER_MARKS = (
    *("argocd.argoproj.io/tracking-id", "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"),
    "karplint/modelled",
)


def write(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        documents = content if type(content) is list else [content]
        (folder / name).write_text(content if type(content) is str else stream(documents))


def by_karplint(kind: str, folder: Path, flags: list[str]) -> list[Object]:
    """Raises Refused."""
    flags = flags if kind in _GENERATE_APPLICATIONS else [*flags, "--cluster=target", "--verbose"]
    result = CliRunner().invoke(cli, ["render", str(folder), "--format=json", *flags], catch_exceptions=False)
    if "internal error" in result.stderr or "not fully read" in result.stderr:
        raise SystemExit(f"{folder}: {result.stderr}")
    if result.exit_code or (kind == "helmfile" and "was not checked" in result.stderr):
        raise Refused(result.stderr)
    objects = [obj for cluster in json.loads(result.stdout)["clusters"] for obj in cluster["objects"]]
    return [obj for obj in objects if kind not in _GENERATE_APPLICATIONS or obj["kind"] == "Application"]


def by_argocd_with(cluster_secrets: list[Object], application_set: Object, server: ArgoCd) -> list[Object]:
    """Raises Refused."""
    with server.registering(cluster_secrets):
        return server.generate(application_set)


def by_flux(deployer: Object, folder: Path) -> list[Object]:
    """Raises Refused."""
    command = ["flux", "build", "kustomization", deployer["metadata"]["name"], "--dry-run"]
    command += ["--kustomization-file=deployer.yaml", f"--path={deployer['spec']['path']}"]
    result = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env=os.environ | {"KUBECONFIG": os.devnull}
    )
    if result.returncode:
        raise Refused(result.stderr)
    return [document.data for document in read_documents(result.stdout) if document.data]


def by_helmfile(folder: Path, environment: str = helmfiles.ENVIRONMENT) -> list[Object]:
    """Raises Refused."""
    with tempfile.TemporaryDirectory() as home:
        offline = {"KUBECONFIG": os.devnull, "HOME": home, "HELMFILE_UPGRADE_NOTICE_DISABLED": "true"}
        command = ["helmfile", f"--environment={environment}", "template", "--skip-deps", "--allow-no-matching-release"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | offline)
    if result.returncode:
        raise Refused(result.stderr)
    return [document.data for document in read_documents(result.stdout) if document.data]


def comparable(obj: Object) -> str:
    metadata = dict(mapping(obj, "metadata"))
    for field in ("labels", "annotations"):
        if pairs := {
            key: value for key, value in mapping(metadata.pop(field, None)).items() if key not in _OWNER_MARKS
        }:
            metadata[field] = pairs
    if "destination" in mapping(obj, "spec"):
        # Go fills an Application's empty fields in, or leaves them out.
        return json.dumps(_without_empty_fields({"metadata": metadata, "spec": obj["spec"]}), sort_keys=True)
    return json.dumps(obj | {"metadata": metadata}, sort_keys=True)


def _without_empty_fields(value: Any) -> Any:
    if type(value) is not dict:
        return value
    fields = {key: _without_empty_fields(child) for key, child in value.items()}
    return {key: child for key, child in fields.items() if child not in (None, {}, [])}


def outcome(render: Callable[[], list[Object]]) -> set[str] | str:
    try:
        return set(map(comparable, render()))
    except Refused as error:
        return str(error).strip()


def compare(kind: str, name: str, folder: Path, server: Callable[[], ArgoCd]) -> str:
    """Returns "same objects", "both refuse" or "differ"."""
    files = GENERATORS[kind](Chance(name), name, folder.as_uri())
    write(files, folder)
    commit(folder)
    deployer = files.get("deployer.yaml", {})
    flags = ["--kubernetes-version", server().kubernetes_version] if kind.startswith("application") else []
    ours = outcome(lambda: by_karplint(kind, folder, flags))
    real = {
        "applications": lambda: server().manifests(deployer),
        "applicationsets": lambda: server().generate(deployer),
        "clusters": lambda: by_argocd_with(files["clusters.yaml"], deployer, server()),
        "flux": lambda: by_flux(deployer, folder),
        "helmfile": lambda: by_helmfile(folder),
    }
    theirs = outcome(real[kind])
    if type(ours) is str and type(theirs) is str:
        return "both refuse"
    if ours == theirs:
        return "same objects"
    if type(ours) is set and type(theirs) is set:
        ours, theirs = ours - theirs, theirs - ours
    print(f"{name} differs")
    for who, result in (("karplint", ours), ("real", theirs)):
        print(f"  {who}: {result if type(result) is str else min(result, default='nothing more')}")
    return "differ"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"some of {', '.join(GENERATORS)} (all)")
    parser.add_argument("--count", type=int, default=100, help="how many of each kind (100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to leave the repositories in")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - GENERATORS.keys():
        parser.error(f"there is no kind {min(unknown)}")
    differences = 0
    with ExitStack() as stack:
        home = (arguments.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        server = cache(lambda: stack.enter_context(argocd()))
        for kind in arguments.kinds or GENERATORS:
            names = [f"{kind}-{arguments.seed}-{index}" for index in range(arguments.count)]
            verdicts = Counter(compare(kind, name, home / name, server) for name in names)
            print(
                f"{kind}: " + ", ".join(f"{verdicts[key]} {key}" for key in ("same objects", "both refuse", "differ"))
            )
            differences += verdicts["differ"]
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
