"""Notices when a pool or a class changes that a root's own variables leave off. Whoever runs it may turn that on."""

import os
from contextlib import suppress

from karplint.files.listing import has_manifest_or_code_name
from karplint.sources import subject
from karplint.sources.programs import RenderError
from karplint.sources.terraform import deliveries
from karplint.sources.terraform.module import Instance, Module
from karplint.sources.terraform.values import Invalid, Unknown, unknown

_FOR_ANY_KEY = {"each": Unknown("each"), "count": Unknown("count")}


def digests(module: Module) -> dict[str, str]:
    """By address, a digest of what each block without an instance would give, if that may be a pool or a class."""
    run, files, found = module.scope.run, module.files, {}
    if run.given.is_stated:
        return {}
    # A file that only such a block reads is still to be checked by itself.
    kept = files.read, files.faults, set(run.variables)
    files.read, files.faults = set(), {}
    for whole in list(run.off):
        instance = whole._replace(scope=whole.scope.with_names(_FOR_ANY_KEY))
        with suppress(Invalid, RenderError):
            if values := _pools_of(instance, module):
                found[instance.address] = unknown("off", values).name
    files.read, files.faults, run.variables = kept
    return found


def _pools_of(instance: Instance, root: Module) -> list[object]:
    block, files, owner = instance.block, root.files, instance.scope.surroundings
    if isinstance(owner, Module) and (folder := owner.folder_of(block)):
        paths = (
            path for path in files.workspace.all_files_in(folder) if has_manifest_or_code_name(os.path.basename(path))
        )
        texts = [files.workspace.source(path).text for path in paths]
        return [texts, *map(instance.value, block.attributes)] if any(map(subject.holds_pools, texts)) else []
    given = list(deliveries.of_instance(instance, files)) if deliveries.is_wanted(block) else []
    is_ours = any(one.may_give_pools or subject.holds_pools(repr(one.value)) for one in given)
    return [one.value for one in given] if is_ours else []
