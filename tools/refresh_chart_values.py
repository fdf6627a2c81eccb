"""Writes schemas/charts/ from a clone of aws/karpenter-provider-aws that has the tag of every known release.

python tools/refresh_chart_values.py CLONE
"""

import argparse
import itertools
import json
import re
import subprocess
from pathlib import Path
from typing import Any

from karplint.karpenter import charts, releases
from karplint.karpenter.releases import Release
from karplint.kube.objects import dig, walk
from karplint.kube.yaml.reader import read_one

FOLDER = Path(__file__).parents[1] / "schemas/charts"
HEADER = """\
# The values of the chart {chart}, each with the releases that have it. A value may hold any keys of its own.
# Written by tools/refresh_chart_values.py from the charts of aws/karpenter-provider-aws.
"""


def git(clone: str, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True, check=True).stdout


def values_of(clone: str, chart: str, release: Release) -> tuple[set[str], set[str]]:
    """The values that the templates read or values.yaml lists, and the feature gates that lack a default."""
    folder = f"v{release}:charts/{chart}"
    files = git(clone, "ls-tree", "-r", "--name-only", folder).split()
    templates = "".join(git(clone, "show", f"{folder}/{name}") for name in files if name.startswith("templates/"))
    text = git(clone, "show", f"{folder}/values.yaml") if "values.yaml" in files else ""
    defaults: Any = read_one(text) if re.search(r"^\w", text, re.M) else {}
    read = set(re.findall(r"\.Values\.([\w.]*\w)", templates))
    listed = {
        ".".join(map(str, itertools.takewhile(lambda step: type(step) is str, path)))
        for path, value in walk(defaults)
        if path and not (value and type(value) is dict)
    }
    # An empty mapping whose keys the templates name says no more than they do.
    found = read | {name for name in listed if not any(other.startswith(name + ".") for other in read)}
    # values.yaml may misspell what the templates read.
    found -= {name for name in listed - read if name.lower() in map(str.lower, read)}
    outermost = {name for name in found if not any(name.startswith(other + ".") for other in found)}
    gates = re.findall(r"={{ \.Values\.settings\.featureGates\.(\w+) }}", templates)
    return outermost, {gate for gate in gates if dig(defaults, "settings", "featureGates", gate) is None}


def span_of(members: set[Release]) -> str:
    """In the notation of releases.Span."""
    parts = []
    for is_member, group in itertools.groupby(releases.KNOWN, members.__contains__):
        run = list(group)
        first = "" if run[0] == releases.OLDEST else str(run[0]) if run[0].patch else run[0].line
        last = "" if run[-1] == releases.NEWEST else run[-1].line if run[-1] in releases.LAST_PATCHES else str(run[-1])
        parts += [str(run[0]) if len(run) == 1 and last else f"{first}..{last}"] * is_member
    return ", ".join(parts)


def section(title: str, by_release: dict[Release, set[str]]) -> str:
    names = sorted(set().union(*by_release.values()))
    spans = {name: span_of({release for release, found in by_release.items() if name in found}) for name in names}
    return f"{title}:{'' if names else ' {}'}\n" + "".join(f"  {name}: {json.dumps(spans[name])}\n" for name in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    clone = parser.parse_args().clone
    for chart in charts.CHARTS:
        found = {release: values_of(clone, chart, release) for release in releases.KNOWN}
        text = HEADER.format(chart=chart) + section("values", {release: pair[0] for release, pair in found.items()})
        text += section("gates-without-default", {release: pair[1] for release, pair in found.items()})
        (FOLDER / f"{chart}.yaml").write_text(text)


if __name__ == "__main__":
    main()
