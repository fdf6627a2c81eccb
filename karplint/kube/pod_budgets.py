"""How many pods a PodDisruptionBudget lets go."""

import re
from typing import Any

from karplint.kube.objects import Object


def allowed_evictions(spec: Object, pods: int) -> int | None:
    """While all of its pods are healthy. None if the budget cannot be read."""
    least, most = spec.get("minAvailable"), spec.get("maxUnavailable")
    if least is None and most is None:
        return 0  # The controller then expects no pods, and allows nothing.
    if least is not None and most is not None:
        return None
    count = _count(most if least is None else least, pods)
    if count is None:
        return None
    return min(count, pods) if least is None else max(pods - count, 0)


def _count(written: Any, pods: int) -> int | None:
    if type(written) is str and re.fullmatch("(100|[0-9]{1,2})%", written):
        # Kubernetes rounds both fields up.
        return -(-int(written[:-1]) * pods // 100)
    return written if type(written) is int and written >= 0 else None
