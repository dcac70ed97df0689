package kubeapi

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

func frozenClaim(c *comparison, oldClaim, nextClaim *corev1.PersistentVolumeClaim) {
	old, next := &oldClaim.Spec, &nextClaim.Spec
	defaultClaim(old)
	defaultClaim(next)
	if old.StorageClassName == nil && next.StorageClassName != nil {
		c.unless("spec.storageClassName", "the claim got that class as the cluster's default")
	} else {
		c.same("spec.storageClassName", old.StorageClassName, next.StorageClassName)
	}
	if old.VolumeName == "" && next.VolumeName != "" {
		c.unless("spec.volumeName", "the claim is bound to that volume")
	} else {
		c.same("spec.volumeName", old.VolumeName, next.VolumeName)
	}
	c.same("spec.accessModes", old.AccessModes, next.AccessModes)
	c.same("spec.volumeMode", old.VolumeMode, next.VolumeMode)
	c.same("spec.selector", old.Selector, next.Selector)
	// The server copies each of these two into the other, so one that is dropped comes back.
	if next.DataSource != nil && (old.DataSource != nil || old.DataSourceRef == nil) {
		c.same("spec.dataSource", old.DataSource, next.DataSource)
	}
	if next.DataSourceRef != nil && (old.DataSourceRef != nil || old.DataSource == nil) {
		c.same("spec.dataSourceRef", old.DataSourceRef, next.DataSourceRef)
	}
	c.same("spec.resources.limits", old.Resources.Limits, next.Resources.Limits)
	const size = "spec.resources.requests.storage"
	switch next.Resources.Requests.Storage().Cmp(*old.Resources.Requests.Storage()) {
	case -1:
		c.frozen = append(c.frozen, Frozen{Field: size})
	case 1:
		c.unless(size, "the claim is bound and its class allows expansion")
	}
}

func frozenVolume(c *comparison, old, next *corev1.PersistentVolume) {
	for _, volume := range []*corev1.PersistentVolume{old, next} {
		setDefaultPointer(&volume.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		if path := volume.Spec.HostPath; path != nil {
			setDefaultPointer(&path.Type, corev1.HostPathUnset)
		}
	}
	c.same("spec.persistentVolumeSource", old.Spec.PersistentVolumeSource, next.Spec.PersistentVolumeSource)
	c.same("spec.volumeMode", old.Spec.VolumeMode, next.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		c.same("spec.nodeAffinity", old.Spec.NodeAffinity, next.Spec.NodeAffinity)
	}
}

func frozenStorageClass(c *comparison, old, next *storagev1.StorageClass) {
	for _, class := range []*storagev1.StorageClass{old, next} {
		setDefaultPointer(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		setDefaultPointer(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	}
	c.same("provisioner", old.Provisioner, next.Provisioner)
	// The server stores "parameters: {}" as none, and takes the same words for a change the next time.
	if !equal(old.Parameters, next.Parameters) || next.Parameters != nil && len(next.Parameters) == 0 {
		c.frozen = append(c.frozen, Frozen{Field: "parameters"})
	}
	c.same("reclaimPolicy", old.ReclaimPolicy, next.ReclaimPolicy)
	c.same("volumeBindingMode", old.VolumeBindingMode, next.VolumeBindingMode)
}

const (
	storageCapacityMutableSince Release = 23
	mountPoliciesMutableSince   Release = 29
)

func frozenCSIDriver(c *comparison, oldDriver, nextDriver *storagev1.CSIDriver) {
	old, next := &oldDriver.Spec, &nextDriver.Spec
	for _, spec := range []*storagev1.CSIDriverSpec{old, next} {
		setDefaultPointer(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
		if len(spec.VolumeLifecycleModes) == 0 {
			spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	}
	c.same("spec.attachRequired", ptr.Deref(old.AttachRequired, true), ptr.Deref(next.AttachRequired, true))
	c.same("spec.volumeLifecycleModes", old.VolumeLifecycleModes, next.VolumeLifecycleModes)
	if c.release < mountPoliciesMutableSince {
		c.same("spec.fsGroupPolicy", old.FSGroupPolicy, next.FSGroupPolicy)
		c.same("spec.podInfoOnMount", ptr.Deref(old.PodInfoOnMount, false), ptr.Deref(next.PodInfoOnMount, false))
	}
	if c.release < storageCapacityMutableSince {
		c.same("spec.storageCapacity", ptr.Deref(old.StorageCapacity, false), ptr.Deref(next.StorageCapacity, false))
	}
}

func frozenAttributesClass(c *comparison, old, next *storagev1.VolumeAttributesClass) {
	c.same("driverName", old.DriverName, next.DriverName)
	c.same("parameters", old.Parameters, next.Parameters)
}
