"""Kubernetes itself: objects, quantities, durations and admission."""

from karplint.kube.duration import HOUR, MINUTE, SECOND, format_duration, parse_duration
from karplint.kube.metadata import annotation, label, owner_violations
from karplint.kube.objects import (
    KeyPath,
    Object,
    api_of,
    as_text,
    clone,
    contains,
    dig,
    entries,
    has_placeholder,
    is_placeholder,
    mapping,
    merged,
    nested,
    sequence,
    show,
    spell,
    string,
    walk,
)
from karplint.kube.quantity import parse_quantity
from karplint.kube.taints import PREFER_NO_SCHEDULE, Taint, Toleration, untolerated
from karplint.kube.violation import Violation
