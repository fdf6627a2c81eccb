"""Decides whether a finding is reported, and how gravely: by what was asked for, configured and suppressed."""

from karplint.engine.suppress import Site, Suppression, Suppressions
from karplint.loading.config import selectors
from karplint.loading.config.request import Request
from karplint.loading.config.selectors import Closeness
from karplint.loading.survey import Survey
from karplint.model.doubts import OFFER_OF_INIT
from karplint.model.source_text import Position
from karplint.report.findings import Finding, Severity


class Filter:
    def __init__(self, surveyed: Survey, request: Request, suppressions: Suppressions) -> None:
        self._surveyed, self._request, self._config = surveyed, request, surveyed.config
        self._suppressions = suppressions

    def suppression_of(self, finding: Finding, site: Site) -> Suppression | None:
        return next(iter(self._suppressions.covering(finding.rule, site)), None)

    def is_configured_away(self, finding: Finding, position: Position) -> bool:
        path = position.source.path
        return self._config.excludes_path(path) or self._config.ignores(finding.rule, path)

    def weigh(self, finding: Finding, position: Position) -> None:
        """Gives a finding its configured severity and advice, and unfolds a note that was asked for."""
        if self._config.file:
            finding.help = finding.help.removesuffix(OFFER_OF_INIT)
        overrides = [selector for selector in self._config.severities if selectors.matches(finding.rule, [selector])]
        if overrides:
            finding.severity = self._config.severities[max(overrides, key=len)]
        is_wanted = (
            self._request.verbose
            or finding.reaches(self._request.fail_on or self._config.fail_on)
            or position.source.path in self._surveyed.current.coverage.given
            or selectors.closeness(finding.rule, self._request.select) >= Closeness.FAMILY
        )
        if is_wanted or finding.severity is not Severity.INFO:
            finding.is_aside = False
