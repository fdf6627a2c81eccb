"""The Python checks, by the names that rule files give them.

A check is a generator. It takes a `Change` and yields a `Problem` for each fault, naming the object and the keys that
lead to the value. It never reads a file, and knows nothing of lines, severities in the configuration, or suppressions.
"""

from collections.abc import Callable, Iterable

from karplint.checks import (
    budget,
    chart_values,
    conversion,
    disruption,
    drift,
    input,
    install,
    kubelet,
    launching,
    limits,
    nodeclass,
    nodepool,
    ownership,
    placement,
    schema,
    startup_taints,
    upgrade,
    volumes,
    workload,
)
from karplint.checks.problem import Problem
from karplint.inventory.change import Change

Check = Callable[[Change], Iterable[Problem]]

CHECKS: dict[str, Check] = {
    "budget.invalid_schedule": budget.invalid_schedule,
    "budget.never_lifts": budget.never_lifts,
    "budget.unlimited_outside_window": budget.unlimited_outside_window,
    "conversion.lossy": conversion.lossy,
    "conversion.not_idempotent": conversion.not_idempotent,
    "conversion.refused": conversion.refused,
    "conversion.webhook_unreachable": conversion.webhook_unreachable,
    "disruption.blocked_by_pdb": disruption.blocked_by_pdb,
    "disruption.ineffective_annotation": disruption.ineffective_annotation,
    "drift.not_detected": drift.not_detected,
    "drift.pool_deleted": drift.pool_deleted,
    "input.duplicate_object": input.duplicate_object,
    "install.feature_off": install.feature_off,
    "install.invalid": install.invalid,
    "install.unknown_value": chart_values.unknown_value,
    "kubelet.cache_collision": kubelet.cache_collision,
    "kubelet.invalid_annotation": kubelet.invalid_annotation,
    "kubelet.lost": kubelet.lost,
    "kubelet.misplaced": kubelet.misplaced,
    "kubelet.missing_annotation": kubelet.missing_annotation,
    "kubelet.not_propagated": kubelet.not_propagated,
    "kubelet.overridden": nodeclass.overridden,
    "kubelet.shadowed": kubelet.shadowed,
    "kubelet.stale_annotation": kubelet.stale_annotation,
    "kubelet.wrong_max_pods": kubelet.wrong_max_pods,
    "nodeclass.unsupported_ami": nodeclass.unsupported_ami,
    "nodeclass.user_data": nodeclass.user_data,
    "nodeclass.wrong_volume": volumes.wrong_volume,
    "nodepool.dead_value": launching.dead_value,
    "nodepool.limit_too_low": limits.limit_too_low,
    "nodepool.missing_nodeclass": nodepool.missing_nodeclass,
    "nodepool.missing_startup_taint": startup_taints.missing_startup_taint,
    "nodepool.not_ready": nodepool.not_ready,
    "nodepool.unsatisfiable": launching.unsatisfiable,
    "ownership.declared_owner": ownership.declared_owner,
    "ownership.invalid_owner": ownership.invalid_owner,
    "ownership.knative_webhook": ownership.knative_webhook,
    "ownership.leaked": ownership.leaked,
    "ownership.leaks_on_upgrade": ownership.leaks_on_upgrade,
    "ownership.webhook_leak": ownership.webhook_leak,
    "schema.immutable": schema.immutable,
    "schema.invalid": schema.invalid,
    "schema.removed_api": schema.removed_api,
    "schema.unknown_field": schema.unknown_field,
    "upgrade.ignored_value": upgrade.ignored_value,
    "upgrade.known_issue": upgrade.known_issue,
    "upgrade.unsafe_path": upgrade.unsafe_path,
    "upgrade.unsupported_kubernetes": upgrade.unsupported_kubernetes,
    "workload.removed_key": workload.removed_key,
    "workload.stranded": placement.stranded,
    "workload.unschedulable": placement.unschedulable,
}
