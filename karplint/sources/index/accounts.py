"""Finds what the repository creates in AWS. Each account is an entry of its own, which delivers no objects."""

from collections.abc import Iterator
from functools import partial

from karplint.model import Bundle, Doubt, SourceKind
from karplint.sources import eksctl
from karplint.sources.context import Context
from karplint.sources.index import recall
from karplint.sources.index.entry import Entry, Summary
from karplint.sources.index.layout import Layout
from karplint.sources.index.recall import SourceJob
from karplint.sources.terraform.backends import StoredRoot, stored_roots
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.search import is_a_unit
from karplint.sources.workspace import Workspace


def find(entries: list[Entry], layout: Layout, workspace: Workspace) -> list[Entry]:
    """None are needed without an install or a pool to join them to."""
    if not any(entry.has_install or "NodePool" in entry.summary.names for entry in entries):
        return []
    modules, sources = layout.building_modules, []
    roots = layout.terraform_roots(modules)
    stored = stored_roots(roots, layout.terraform, workspace)
    for root in roots:
        building = modules.folders if is_a_unit(root.file) else []
        run = partial(_of_terraform, root, building, stored)
        sources.append(SourceJob(["account", root, building, stored], run, Context(workspace.for_one_source())))
    found = recall.entries_of(sources, workspace)
    run_by_a_unit = {path for entry in found if is_a_unit(entry.home) for path in entry.summary.consumed}
    return [
        *(entry for entry in found if is_a_unit(entry.home) or entry.home not in run_by_a_unit),
        *_of_eksctl(entries),
    ]


def gaps_of(accounts: list[Entry], entries: list[Entry]) -> list[Doubt]:
    """What was not read of these accounts, unless a source of objects reports the same file."""
    gaps = [gap for account in accounts if account.summary.feeding for gap in account.bundle.gaps if not gap.is_aside]
    reported = {path for entry in entries for path in entry.summary.feeding} if gaps else set()
    return list({gap.key: gap for gap in gaps if gap.position.source.path not in reported}.values())


def _of_terraform(root: Root, building: list[str], stored: list[StoredRoot], context: Context) -> list[Bundle]:
    from karplint.sources.terraform.aws.reading import bundles_of

    return bundles_of(root, building, stored, context.workspace)


def _of_eksctl(entries: list[Entry]) -> Iterator[Entry]:
    for entry in (entry for entry in entries if eksctl.KIND in entry.summary.names):
        for config in entry.bundle.manifests:
            if (config.group, config.kind) == (eksctl.GROUP, eksctl.KIND):
                bundle = Bundle(SourceKind.FILE, entry.bundle.label, entry.home, variant=config.name)
                bundle.account = eksctl.account_of(config)
                yield Entry(Summary.of(bundle), entry.load, None, entry.version, entry.read, bundle)
