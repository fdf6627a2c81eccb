"""Tells the manifests that no cluster gets. A fault in one of those harms nothing."""

import os
import re
from functools import cached_property

from karplint.files.conventions import Role
from karplint.loading.survey import Survey
from karplint.model import SourceKind
from karplint.report.findings import Finding
from karplint.sources.index.entry import DEPLOYER_KINDS
from karplint.system import grouped

_BY_ROLE = {Role.ARCHIVE: "it lies among left-overs", Role.GENERATED: "it lies among generated output"}


class LeftOvers:
    def __init__(self, surveyed: Survey) -> None:
        self._workspace, self._entries = surveyed.workspace, surveyed.current.index.entries

    def why_harmless(self, finding: Finding, path: str) -> str:
        """Empty if the object of a finding may well be applied."""
        if finding.chain or not finding.kind or not os.path.isabs(path) or path not in self._by_themselves:
            return ""
        if why := _BY_ROLE.get(self._workspace.role_of(path), ""):
            return why
        # A deployer's own objects are often applied by hand, and so is a pool beside the values of a chart.
        of_its_kind = re.compile(rf"(?m)^kind: *[\"']?{re.escape(finding.kind)}\b")
        neighbours = () if finding.kind in DEPLOYER_KINDS else self._delivered.get(os.path.dirname(path), ())
        files = filter(self._workspace.is_file, neighbours)
        is_passed_over = any(of_its_kind.search(self._workspace.source(other).text) for other in files)
        return "its neighbours are delivered" if is_passed_over else ""

    @cached_property
    def _by_themselves(self) -> set[str]:
        used = {path for paths in self._delivered.values() for path in paths}
        return {entry.home for entry in self._entries if entry.is_a_file} - used

    @cached_property
    def _delivered(self) -> dict[str, list[str]]:
        """By folder, what goes into an overlay or into what a deployer applies."""
        sources = (entry.summary for entry in self._entries if entry.summary.kind != SourceKind.CHART)
        return grouped((os.path.dirname(path), path) for path in {path for one in sources for path in one.consumed})
