# What conftest checks in the benchmark: four of karplint's rules that need only one object.
package main

policies := {"WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"}

is_a_pool if input.kind == "NodePool"

deny contains "schema/invalid" if {
	is_a_pool
	policy := input.spec.disruption.consolidationPolicy
	not policies[policy]
}

deny contains "kubelet/misplaced" if {
	is_a_pool
	input.spec.template.spec.kubelet
}

deny contains "ownership/declared-owner" if input.metadata.ownerReferences[_]

deny contains "workload/removed-key" if input.spec.template.spec.nodeSelector["karpenter.sh/provisioner-name"]
