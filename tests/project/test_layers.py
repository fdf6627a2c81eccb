"""The code keeps to the layers that docs/design.md lists."""

import ast
import graphlib
import re

from support import PROJECT

MOST_PACKAGES, MOST_LAYERS = 16, 10
_ROWS = re.findall(r"^\| (\d+) \| `(\w+)` \|", (PROJECT / "docs/design.md").read_text(), re.M)
LAYER_OF = {package: int(layer) for layer, package in _ROWS}
TREES = {
    ".".join(file.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(file.read_text())
    for file in PROJECT.glob("karplint/**/*.py")
}
# Imports inside functions count, and so do those for type checking.
IMPORTS = {
    name: {
        full if (full := f"{node.module}.{alias.name}") in TREES else node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("karplint.")
        for alias in node.names
    }
    for name, tree in TREES.items()
}


def package_of(module):
    return module.split(".")[1]


def test_the_design_lists_every_package_and_they_are_few():
    present = {package_of(name) for name in TREES.keys() - {"karplint", "karplint.__main__"}}
    assert present == LAYER_OF.keys()
    assert len(present) <= MOST_PACKAGES and max(LAYER_OF.values()) <= MOST_LAYERS


def test_a_package_imports_only_lower_layers():
    for name in TREES.keys() - {"karplint", "karplint.__main__"}:
        others = set(map(package_of, IMPORTS[name])) - {package_of(name)}
        assert [other for other in others if LAYER_OF[other] >= LAYER_OF[package_of(name)]] == [], name


def test_no_files_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= TREES.keys()


def test_sources_and_rules_reach_files_only_through_the_snapshot():
    """Otherwise the cache would not know what they read."""
    starting_programs = {f"karplint.sources.{name}" for name in ("programs", "render.running", "render.remote_chart")}
    pure = tuple(f"karplint.{name}." for name in ("sources", "clusters", "change", "planning", "checks", "report"))
    direct = re.compile(r"open|os\.(listdir|scandir|walk|l?stat|readlink|path\.(is(file|dir|link)|l?exists|realpath))")
    for name, tree in TREES.items():
        if name.startswith(pure) and name not in starting_programs:
            used = (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
            assert not list(filter(direct.fullmatch, used)), name


def test_no_group_of_a_pattern_is_repeated_possessively():
    """Before 3.11.5, as in Debian 12, Python matches those wrongly. An atomic group around the repeat works in all."""
    sources = (PROJECT / "karplint").rglob("*.py")
    assert [path.name for path in sources if re.search(r"(?<!\\)\)[*+?]\+", path.read_text())] == []
