"""Names a finding in a way that survives moved lines. Baselines store these, so they must never change."""

import json
import re
from collections import Counter
from hashlib import sha256

from karplint.checks.problem import Problem
from karplint.kube import dig
from karplint.model import Doubt


def identity_of_problem(problem: Problem) -> str:
    manifest = problem.manifest
    value = None if manifest.kind == "Secret" or problem.hides_its_value else dig(manifest.obj, *problem.path)
    # Indexes change when a list is reordered, so the value tells its items apart.
    keys = [step for step in problem.path if type(step) is str]
    is_telling = type(value) not in (dict, list) or (problem.path and type(problem.path[-1]) is int)
    return json.dumps([manifest.identity, keys, value if is_telling else None], sort_keys=True)


def identity_of_gap(gap: Doubt) -> str:
    return re.sub(r"[0-9]+", "", gap.message.partition(":")[0])


def seal(rule: str, file: str, identity: str, count: int) -> str:
    return sha256(f"{json.dumps([rule, file, identity])}{count}".encode()).hexdigest()[:32]


class Sealer:
    """Numbers the findings that are otherwise alike, so that each fingerprint is unique."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[str, str, str]] = Counter()

    def next(self, rule: str, file: str, identity: str) -> str:
        self._seen[rule, file, identity] += 1
        return seal(rule, file, identity, self._seen[rule, file, identity])
