package plan

import (
	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// UsualBlockingOperations are a restore and a migration. A kind that the cluster does not serve blocks nothing.
func UsualBlockingOperations(cluster component.Cluster) []v1alpha1.ObjectCondition {
	migration := v1alpha1.ObjectCondition{
		Description: "A storage version migration is running.",
		APIVersion:  "storagemigration.k8s.io/v1beta1", Kind: "StorageVersionMigration",
		Expression: "has(object.status) && has(object.status.conditions) && " +
			"object.status.conditions.exists(c, c.type == 'Running' && c.status == 'True')",
	}
	for _, api := range []string{
		"storagemigration.k8s.io/v1", migration.APIVersion, "storagemigration.k8s.io/v1alpha1", "migration.k8s.io/v1alpha1",
	} {
		if cluster.APIs[api+"/"+migration.Kind] {
			migration.APIVersion = api
			break
		}
	}
	return []v1alpha1.ObjectCondition{{
		Description: "A Velero restore is in progress.", APIVersion: "velero.io/v1", Kind: "Restore",
		Expression: "has(object.status) && has(object.status.phase) && " +
			"object.status.phase.matches('^(InProgress|WaitingForPluginOperations|Finalizing)')",
	}, migration}
}
