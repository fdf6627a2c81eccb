"""Makes one random edit to generated repositories, and holds `karplint plan` to what the real deployer renders.

    python tools/compare_plan.py [argocd] [flux] [helmfile] [terraform] [--count N] [--seed N]

Whenever the real pools or classes differ, the plan must not exit 0 with every pool unchanged. The programs that it
needs are those that .ci/run installs. All servers listen on loopback only.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, chdir
from functools import cache
from pathlib import Path

from click.testing import CliRunner
from compare_render import by_flux, by_helmfile, comparable, write
from generated import deployments
from generated.choices import Chance, Files
from real.argocd import ArgoCd, Refused, argocd, commit

from karplint.cli import cli
from karplint.kube.objects import Object, merged, string
from karplint.kube.yaml.reader import read_documents, read_one
from karplint.system.errors import ReadError

DEPLOYERS = ("argocd", "flux", "helmfile", "terraform")
VERDICTS = ("planned", "unsure", "no difference", "refused", "missed")


def by_tofu(folder: Path) -> list[Object]:
    """terraform_data is built in, and stands in for the kubectl provider. Raises Refused."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "root"))
        for file in copy.glob("*.tf"):
            file.write_text(
                re.sub("yaml_body", "input", file.read_text()).replace("kubectl_manifest", "terraform_data")
            )
        named = ["-var-file=prod.tfvars"] if (copy / "prod.tfvars").exists() else []
        for command in (
            (["plan", "-input=false", "-out=plan", *named], ["show", "-json", "plan"]) if any(copy.glob("*.tf")) else ()
        ):
            result = subprocess.run(
                ["tofu", *command], cwd=copy, capture_output=True, text=True, env=os.environ | {"HOME": scratch}
            )
            if result.returncode:
                raise Refused(result.stderr)
            if command[0] == "show":
                bodies = [
                    one["change"]["after"]["input"] for one in json.loads(result.stdout).get("resource_changes", [])
                ]
                return [document.data for body in bodies for document in read_documents(body or "")]
    return []


def delivered(kind: str, files: Files, folder: Path, server: Callable[[], ArgoCd]) -> set[str] | None:
    """None if the real program refuses the repository, and so applies nothing."""
    try:
        if kind == "terraform":
            objects = by_tofu(folder)
        elif kind == "helmfile":
            objects = by_helmfile(folder)
        elif not (written := [text for name, text in files.items() if name.endswith("deployer.yaml")]):
            objects = []
        else:
            # It is applied by hand, wherever its file is kept.
            write({"deployer.yaml": written[0]}, folder)
            deployer = read_one(written[0])
            if kind == "argocd" and not string(deployer, "spec", "project"):
                return None
            # One server holds the Applications of all repositories.
            unique = {"metadata": {"name": f"{folder.parent.name}-{folder.stem}"}}
            objects = server().manifests(merged(deployer, unique)) if kind == "argocd" else by_flux(deployer, folder)
        return {comparable(obj) for obj in objects if string(obj, "apiVersion").startswith("karpenter.")}
    except (Refused, SystemExit, ReadError, ValueError, KeyError, TypeError):
        return None


def compare(kind: str, name: str, home: Path, server: Callable[[], ArgoCd]) -> str:
    chance, results = Chance(name), []
    files = deployments.repository(chance, kind, "REPOSITORY")
    for state, written in (("before", files), ("after", deployments.edited(chance, files))):
        folder = home / name / state
        # Argo CD keeps what it rendered by the repository's address, so each state has its own.
        real = {
            path: text.replace("REPOSITORY", folder.with_suffix(".real").as_uri()) for path, text in written.items()
        }
        write(written, folder)
        write(real, folder.with_suffix(".real"))
        commit(folder.with_suffix(".real"))
        results.append(delivered(kind, real, folder.with_suffix(".real"), server))
    if not results[0]:
        raise SystemExit(f"{name} delivers nothing before its edit")
    with chdir(home / name):
        result = CliRunner().invoke(
            cli,
            ["plan", "after", "--base=before", "--format=json"],
            env={"KARPLINT_DEBUG": "1"},
            catch_exceptions=False,
        )
    if results[1] is None or results[0] == results[1]:
        return "refused" if results[1] is None else "no difference"
    actions = {pool["action"] for cluster in json.loads(result.stdout)["clusters"] for pool in cluster["pools"]}
    if actions - {"unchanged", "unknown"} or result.exit_code == 2:
        return "planned" if actions - {"unchanged", "unknown"} else "unsure"
    print(f"{name} is called unchanged:")
    subprocess.run(["diff", "-r", "before", "after"], cwd=home / name)
    return "missed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"some of {', '.join(DEPLOYERS)} (all)")
    parser.add_argument("--count", type=int, default=100, help="how many of each kind (100)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - set(DEPLOYERS):
        parser.error(f"there is no kind {min(unknown)}")
    missed = 0
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        server = cache(lambda: stack.enter_context(argocd()))
        for kind in arguments.kinds or DEPLOYERS:
            verdicts = Counter(
                compare(kind, f"{kind}-{arguments.seed}-{index}", home, server) for index in range(arguments.count)
            )
            print(f"{kind}: " + ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS), flush=True)
            missed += verdicts["missed"]
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
