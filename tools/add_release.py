"""Brings karplint up to the newest tag in a clone of the AWS or the Azure provider.

python tools/add_release.py CLONE [--count N]

It refreshes what is generated, compares karplint with a real API server on the new CRDs, and lists what is left for a
person. Run it again after each edit; it exits 0 once the comparisons agree. It reads the clone with git, and runs
nothing from it. The API server needs etcd, kube-apiserver and openssl on PATH.
"""

import argparse
import io
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import refresh_azure_sizes
import refresh_instance_types as types
from refresh_chart_values import git
from schema_differences import differences

from karplint.karpenter import admission, providers, releases
from karplint.karpenter.providers import Provider
from karplint.karpenter.providers.azure import releases as azure_releases
from karplint.karpenter.releases import Release
from karplint.kube.objects import Object, walk
from karplint.kube.yaml.reader import read_one

TOOLS = Path(__file__).parent
CRDS = "pkg/apis/crds"
COMPATIBILITY = "hack/docs/compatibilitymatrix_gen/compatibility.yaml"
DOCS = "website/content/en/preview"


class Watched(NamedTuple):
    """Lines of upstream that a person must act on if they change."""

    path: str
    pattern: str
    task: str


HASHED = Watched("pkg/apis", r'hash:"|HashVersion =', "The drift hash: karpenter/drift.py, or the provider's releases")
WATCHED = {
    providers.AWS.name: (
        HASHED,
        Watched(
            f"{DOCS}/getting-started/getting-started-with-karpenter/cloudformation.yaml",
            r'"\w+:[A-Z]\w+"',
            "IAM actions: karpenter/permissions.py, and sources/terraform/aws/karpenter_modules.py",
        ),
        Watched(
            f"{DOCS}/upgrading/upgrade-guide.md",
            r"\w",
            "The upgrade guide: karpenter/upgrade_steps.py, karpenter/upgrades.py, and KNOWN_ISSUES",
        ),
    ),
    providers.AZURE.name: (HASHED,),
}


def tags_of(clone: str, provider: Provider) -> list[Release]:
    written = (tag for tag in git(clone, "tag").split() if re.fullmatch(r"v\d+\.\d+\.\d+", tag))
    return sorted(one for one in filter(None, map(releases.find_release, written)) if one >= provider.releases[0])


def write_lines(clone: str, provider: Provider, new: list[Release]) -> None:
    """Raises the last patch of each line in the provider's table, or adds the line."""
    file = Path(str((releases if provider is providers.AWS else azure_releases).__file__))
    head, table, rest = re.split(r"(?s)(?<=\nLINES = \{\n)(.*?)(?=\}\n)", file.read_text(), maxsplit=1)
    rows = {row[0]: list(map(int, row[1].split(","))) for row in re.findall(r'"([\d.]+)": \(([\d, ]+)\)', table)}
    for release in new:
        if provider is providers.AWS:
            rows[release.line] = [release.patch, *kubernetes_range(clone, release)]
        else:
            rows[release.line] = [rows.get(release.line, [release.patch])[0], release.patch]
    ordered = sorted(rows.items(), key=lambda row: tuple(map(int, row[0].split("."))))
    file.write_text(head + "".join(f'    "{line}": {tuple(facts)},\n' for line, facts in ordered) + rest)


def kubernetes_range(clone: str, release: Release) -> tuple[int, int]:
    """By the release's own row, or else by the last, as upstream often adds the row after the tag."""
    text = git(clone, "show", f"v{release}:{COMPATIBILITY}")
    rows = re.findall(r"appVersion: (\S+)\s+minK8sVersion: \W?1\.(\d+)\W?\s+maxK8sVersion: \W?1\.(\d+)", text)
    _, oldest, newest = [rows[-1], *(row for row in rows if row[0].startswith(f"{release.line}."))][-1]
    return int(oldest), int(newest)


def unpack(clone: str, release: Release, folder: Path, *paths: str) -> Path:
    command = ["git", "-C", clone, "archive", f"v{release}", "--", *paths]
    with tarfile.open(fileobj=io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as archive:
        archive.extractall(folder / str(release), filter="data")
    return folder / str(release)


def tool(name: str, *arguments: object) -> bool:
    return subprocess.run([sys.executable, TOOLS / name, *map(str, arguments)]).returncode == 0


def refresh(clone: str, provider: Provider, release: Release, scratch: Path) -> bool:
    if provider is providers.AZURE:
        return bool(refresh_azure_sizes.refresh(git(clone, "show", f"v{release}:{refresh_azure_sizes.KNOWN_SKUS}")))
    tree = unpack(clone, release, scratch, types.REFERENCE, types.NETWORK_LIMITS, types.BANDWIDTHS, types.PRICES)
    return tool("refresh_chart_values.py", clone) and tool("refresh_instance_types.py", tree)


def schemas_in(files: list[Path]) -> Iterator[tuple[Object, Object]]:
    """An object of each kind and version, with the schema that its CRD gives it."""
    for spec in (read_one(file.read_text())["spec"] for file in files):
        for version in spec["versions"] if spec["group"].startswith("karpenter.") else ():
            obj = {"apiVersion": f"{spec['group']}/{version['name']}", "kind": spec["names"]["kind"]}
            yield obj, version["schema"]["openAPIV3Schema"]


def schema_tasks(provider: Provider, release: Release, files: list[Path], earlier: list[Path]) -> Iterator[str]:
    def rules(crds: list[Path]) -> set[str]:
        found = ((obj["kind"], pair) for obj, schema in schemas_in(crds) for pair in walk(schema))
        return {f"{kind}: {value}" for kind, (path, value) in found if path[-1:] == ("rule",) and type(value) is str}

    for obj, theirs in schemas_in(files):
        kind, version = obj["kind"], obj["apiVersion"].partition("/")[2]
        if admission.has_schema(obj, release, provider):
            yield from differences(admission.schema_of(kind, version, release, provider), theirs, f"{kind} {version}")
        else:
            yield f"{kind} {version} has no schema"
    old, new = rules(earlier), rules(files)
    own_label = re.compile(rf'"({re.escape(provider.class_kind.group)}/[\w-]+)",? ?')
    named = {label for rule in new if rule.startswith("NodePool") for label in own_label.findall(rule)}
    yield from (f"the label {key} is not known" for key in sorted(named - provider.labels("NodePool", "v1", release)))
    old, new = ({own_label.sub("", rule) for rule in found} for found in (old, new))
    yield from (f"{'new' if rule in new else 'removed'} rule of {rule}" for rule in sorted(old ^ new))


def changed_lines(clone: str, earlier: Release, release: Release, watched: Watched) -> list[str]:
    diff = git(clone, "diff", "--unified=0", f"v{earlier}", f"v{release}", "--", watched.path, ":!*_test.go")
    changed = (line for line in diff.splitlines() if re.match(r"[-+](?![-+]{2} )", line))
    return [line for line in changed if re.search(watched.pattern, line)]


def show(title: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{title}", *(f"  {line[:400]}" for line in dict.fromkeys(lines)), sep="\n", flush=True)


def compare(clone: str, provider: Provider, release: Release, count: int, scratch: Path) -> bool:
    earlier = max(one for one in provider.releases if one < release)
    files, old_files = (sorted((unpack(clone, one, scratch, CRDS) / CRDS).glob("*.yaml")) for one in (release, earlier))
    print(f"\n## {provider.name} {release}, against the API server", flush=True)
    agrees = tool("compare_admission.py", release, *files, f"--count={count}", "--most-shown=3")
    tasks = list(schema_tasks(provider, release, files, old_files))
    print(f"\n## Left for a person, from {earlier} to {release}")
    show("The schemas in schemas/karpenter/, their cross-field rules, and the provider's labels", tasks)
    for watched in WATCHED[provider.name]:
        show(watched.task, changed_lines(clone, earlier, release, watched))
    return agrees and not any(" rule of " not in task for task in tasks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("--count", type=int, default=300, help="objects for each kind and version")
    parser.add_argument("--only", nargs="+", metavar="RELEASE", help="compare these, which karplint already lists")
    options = parser.parse_args()
    clone: str = options.clone
    provider = (
        providers.AZURE if "provider-azure" in git(clone, "show", "HEAD:go.mod").split("\n")[0] else providers.AWS
    )
    if new := [one for one in tags_of(clone, provider) if one not in provider.releases and not options.only]:
        write_lines(clone, provider, new)
        print(f"added {', '.join(map(str, new))}", flush=True)
        # This process has the old table.
        return not tool("add_release.py", clone, f"--count={options.count}", "--only", *new)
    compared = [providers.parse_release(one, provider) for one in options.only or [str(provider.newest)]]
    with tempfile.TemporaryDirectory() as scratch:
        results = [refresh(clone, provider, provider.newest, Path(scratch))]
        results += [compare(clone, provider, release, options.count, Path(scratch)) for release in compared]
    print("\nThen update the newest release, and the catalogue's size and date, in README.md and docs/.")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
