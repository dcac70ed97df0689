apiVersion: stile.dev/v1alpha1
kind: ConductExceptions
exceptions:
  - component: log-shipper
    rule: progressing-on-node-churn
    reason: Its operator counts ready pods.
    ticket: LOG-412
    expiry: 2199-06-30
