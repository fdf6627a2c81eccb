"""The files that an Application gives to helm: `valueFiles` and `fileParameters`."""

import os
import re

from karplint.kube import KeyPath, dig, entries, is_placeholder, sequence, string
from karplint.model import Bundle, Cause, Doubt, InvalidSetting, Reach
from karplint.sources import subject
from karplint.sources.argocd import globs
from karplint.sources.argocd.environment import Environment
from karplint.sources.argocd.source import InvalidSource, Source, sources_of
from karplint.sources.render.helm_values import ChartSettings, file_parameter_layer
from karplint.sources.workspace import Workspace
from karplint.system import closest, deferred

# A URL, a name that no file can have, or one with a variable or a placeholder left in it.
_CANNOT_BE_LOOKED_UP = deferred(r"://|\0|^\$|\$\{|\{\{ *[A-Z_]+ *\}\}|<<")

_HOLE = re.compile(r"(^|[/_.-])([/_-]|\.ya?ml$)(?<!\./)")


class ValuesFiles:
    def __init__(self, source: Source, folder: str | None, bundle: Bundle, workspace: Workspace) -> None:
        self.source, self.folder, self.bundle, self.workspace = source, folder, bundle, workspace
        self._environment = Environment(source, keeps_unknown=True)
        others = sources_of(source.application)
        self._lenders = {f"${other.options['ref']}": other for other in others if other.options.get("ref")}

    def add_to(self, settings: ChartSettings) -> None:
        """Raises RenderError."""
        names = list(map(str, sequence(self.source.options, "helm", "valueFiles")))
        may_be_missing = dig(self.source.options, "helm", "ignoreMissingValueFiles")
        found = list(map(self._find, names))
        files: list[str] = []
        for index, (name, matches) in enumerate(zip(names, found, strict=True)):
            if matches and globs.is_pattern(name):
                # A file that is also listed by name takes that place in the order.
                listed = [other for text, other in zip(names, found, strict=True) if not globs.is_pattern(text)]
                files += [match for match in matches if [match] not in listed]
            elif matches:
                files += matches
            elif may_be_missing and (matches is not None or not is_placeholder(self._filled(name))):
                continue
            elif matches is not None and not self._has_a_blank(name):
                help = "add the file, correct its name, or set helm.ignoreMissingValueFiles"
                raise InvalidSource(f"its values file {name} does not exist", ("helm", "valueFiles", index), help)
            elif name != "values.yaml":
                settings.assumption = f"The values file {name} was not read."
                self._note_absent(name, ("helm", "valueFiles", index))
        for file in dict.fromkeys(files):
            settings.add_file(self.workspace.source(file))
            self.bundle.consumed.add(file)

    def _has_a_blank(self, name: str) -> bool:
        """Whether a value that is given only at install time may have left a hole in a path."""
        return bool(self.source.application.origin.doubt_on(Reach.BLANKS) and _HOLE.search(name))

    def add_file_parameters_to(self, settings: ChartSettings) -> None:
        """Raises RenderError."""
        listed = entries(self.source.options, "helm", "fileParameters")
        last_by_name = {string(entry, "name"): (at, entry) for at, entry in listed}
        for key, (at, entry) in last_by_name.items():
            name = string(entry, "path")
            matches = None if globs.is_pattern(name) else self._find(name)
            if matches:
                settings.files.add(matches[0])
                self.bundle.consumed.add(matches[0])
                settings.layers.append(file_parameter_layer(key, self.workspace.source(matches[0])))
            elif matches is None:
                settings.assumption = f"The file {name} was not read."
                position = self.source.locate(*at, "path")
                self.bundle.note_partial(position, f"the file {name} is not in this repository", naming=name)
            else:
                why = f"the file {name} of its fileParameters does not exist"
                raise InvalidSource(why, (*at, "path"), "add the file, or correct its name")

    def _filled(self, name: str) -> str:
        lender, _, rest = name.partition("/")
        is_filled_in_earlier = lender.startswith("${") and not lender.startswith("${ARGOCD_")
        is_a_ref = lender.startswith("$") and "sources" in self.source.path and not is_filled_in_earlier
        if is_a_ref and lender not in self._lenders:
            why = f"its values file {name} starts with {lender}, which is the ref of none of its sources"
            raise InvalidSource(why, ("helm", "valueFiles"), f"add a source with `ref: {lender[1:]}`")
        return self._environment.substitute(f"/{rest}" if lender in self._lenders else name)

    def _find(self, name: str) -> list[str] | None:
        """The files that a name or a pattern stands for. None if they are elsewhere, or depend on the cluster."""
        filled = self._filled(name)
        if _CANNOT_BE_LOOKED_UP.search(filled):
            return None
        fixed, pattern = globs.split(filled)
        if filled.startswith("/"):
            url = self._lenders.get(name.partition("/")[0], self.source).url if fixed.strip("/") else ""
            path = self.workspace.follow(fixed, self.bundle.top_home, url)
        else:
            path = os.path.normpath(os.path.join(self.folder, fixed)) if self.folder else None
        if path is None or not self.workspace.contains(path):
            return None
        if not pattern:
            return [path] if self.workspace.is_file(path) else []
        below = self.workspace.all_files_in(path) if self.workspace.is_folder(path) else []
        matches = [file for file in below if globs.matches_by_folder(os.path.relpath(file, path), pattern)]
        # A folder's own files come before those of its subfolders.
        return sorted(filter(self.workspace.contains, matches), key=lambda file: (file.split(os.sep)[:-1], file))

    def _note_absent(self, name: str, keys: KeyPath) -> None:
        position = self.source.locate(*keys)
        chart_files = self.workspace.files_in(self.folder) if self.folder else []
        self.bundle.note_unseen(f"the values file {name}")
        lender = self._lenders.get(name.partition("/")[0])
        if lender and (help := self._help_if_it_belongs_here(self._filled(name).lstrip("/"), lender)):
            message = f"the values file {name} of {self.source.application} does not exist, so the sync fails"
            is_shown = lender.is_the_work_tree(self.workspace)
            gap = Doubt(Cause.RENDER_FAILED, position, message, help, is_shown, chart_files)
            gap = gap.hiding_pools_if(subject.names_pools(string(self.source.options, "chart")))
            assumption = (
                "" if is_shown else f"The repoURL of {name.partition('/')[0]} is assumed to be this repository."
            )
            at, why = self.source.path_of(*keys), f"its values file {name} does not exist"
            self.bundle.invalid_settings.append(InvalidSetting(self.source.application, at, why, help, assumption))
            is_guessed = self.bundle.is_in_doubt(Reach.CHOICE)
            self.bundle.doubts.append(gap.with_a_substitute("a cluster that it guessed") if is_guessed else gap)
        elif self.folder or "karpenter" in string(self.source.options, "chart"):
            self.bundle.skip(position, f"the values file {name}", "it is not in this repository", inputs=chart_files)

    def _help_if_it_belongs_here(self, relative: str, lender: Source) -> str | None:
        """What to do about a missing values file, if it was plainly meant to be in this repository."""
        is_elsewhere = self.workspace.is_this_repository(lender.url) is False or not lender.is_on_a_default_branch
        if is_elsewhere or is_placeholder(relative) or re.search(r"[*\0]", relative):
            return None
        parent = self.workspace.follow(os.path.dirname(relative), self.bundle.top_home)
        below = self.workspace.files_in(parent) if parent else []
        neighbours = [os.path.basename(file) for file in below if os.path.dirname(file) == parent]
        if meant := closest(os.path.basename(relative), neighbours, 0.85):
            return f"did you mean {meant}?"
        is_here = lender.is_the_work_tree(self.workspace) or (neighbours and os.path.dirname(relative))
        return "add the file, or correct its name" if is_here else None
