apiVersion: stile.dev/v1alpha1
kind: ConditionMapping
objects:
- apiVersion: example.org/v1
  kind: Kiln
  version: .status.version
  available: Ready
  progressing: Reconciling
  degraded: Stalled or Synced=False
