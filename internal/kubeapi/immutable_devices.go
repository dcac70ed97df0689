package kubeapi

import resourcev1 "k8s.io/api/resource/v1"

func frozenResourceClaim(c *comparison, old, next *resourcev1.ResourceClaim) {
	defaultDevices(&old.Spec.Devices)
	defaultDevices(&next.Spec.Devices)
	c.same("spec", old.Spec, next.Spec)
}

func frozenResourceClaimTemplate(c *comparison, old, next *resourcev1.ResourceClaimTemplate) {
	defaultDevices(&old.Spec.Spec.Devices)
	defaultDevices(&next.Spec.Spec.Devices)
	c.same("spec", old.Spec, next.Spec)
}

func defaultDevices(claim *resourcev1.DeviceClaim) {
	for _, request := range claim.Requests {
		if exactly := request.Exactly; exactly != nil {
			defaultCount(&exactly.AllocationMode, &exactly.Count)
		}
		for i := range request.FirstAvailable {
			defaultCount(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
}

func defaultCount(mode *resourcev1.DeviceAllocationMode, count *int64) {
	if setDefault(mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
		setDefault(count, 1)
	}
}
