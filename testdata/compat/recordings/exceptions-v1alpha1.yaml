apiVersion: stile.dev/v1alpha1
kind: ConductExceptions
exceptions:
  - component: dns
    rule: degraded
    reason: It counts a pod that is being replaced.
    ticket: DNS-7
    expiry: 2026-03-31
  - component: dns
    rule: too-slow
    reason: It rolls one pod at a time.
    ticket: DNS-9
    expiry: 2026-06-30T12:00:00Z
