apiVersion: stile.dev/v1alpha1
kind: RehearsalReport
time: "2026-12-25T08:30:15Z"
kubeVersion: v1.34.3
verdict: manual
agrees: true
components:
  - name: kiln
    namespace: default
    cluster: ""
    deployer: helm
    apply: server-side
    move: upgraded
    from: 1.4.0
    to: 1.5.0
    fromDigest: sha256:daf2f5f1fac8914fac0682b060edf7ce21e111581af2cec026cd701ae5c26c1c
    toDigest: sha256:2fb6448529c3f2ee563a6ea192adfa5299ce93f3b506703c8279b85482fa7de3
    predicted: manual
    reason: findings
    verdict: manual
    install:
      outcome: succeeded
    upgrade:
      outcome: failed
      cause: 'Refused: Deployment/kiln.'
    comparisons:
      - agreement: confirmed
        object:
          apiVersion: apps/v1
          kind: Deployment
          namespace: default
          name: kiln
        predicted:
          hazard: immutable-field
          severity: error
          message: Its spec.selector changes, so the upgrade would fail half way. Its pod is down until the upgrade makes it again.
          accepted: false
        observed:
          effect: refused
          severity: error
          message: 'spec.selector: Invalid value: (hidden): field is immutable.'
      - agreement: confirmed
        object:
          apiVersion: v1
          kind: PersistentVolumeClaim
          namespace: default
          name: store
        predicted:
          hazard: data-deleted
          severity: error
          message: The upgrade deletes it, and the data in it.
          accepted: false
        observed:
          effect: lost
          severity: error
          message: It was deleted, with all that it held.
      - agreement: confirmed
        object:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          namespace: ""
          name: pots.example.org
        predicted:
          hazard: crd-stale
          severity: error
          message: Its spec changes in crds/, and Helm will leave the old one in place.
          accepted: false
        observed:
          effect: stale
          severity: error
          message: It differs from the one in crds/.
      - agreement: confirmed
        object:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          namespace: ""
          name: pots.example.org
        predicted:
          hazard: crd-field-removed
          severity: warning
          message: spec.glaze leaves the schema, so an object that sets it loses it.
          accepted: false
        observed:
          effect: pruned
          severity: warning
          field: spec.glaze
          message: A sample with every field set lost spec.glaze.
      - agreement: confirmed
        object:
          apiVersion: apps/v1
          kind: Deployment
          namespace: default
          name: kiln
        predicted:
          hazard: restart
          severity: note
          message: 1 pod restarts.
          accepted: false
        observed:
          effect: restarted
          severity: note
          message: Its pod template changed.
    interventions:
      - deleted Deployment/kiln
      - applied CustomResourceDefinition/pots.example.org from crds/
    rollback:
      outlook: one-way
      outcome: failed
      cause: 'Deployment/kiln: spec.selector: Invalid value: (hidden): field is immutable.'
      unrecovered:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          namespace: default
          name: store
      dropped: []
      agreement: confirmed
    skipped: []
plans: []
skipped: []
incomplete: false
limits:
  - No container runs, so no operator, admission webhook or conversion webhook does, and no pod shows its health.
  - Hooks are made and taken to succeed. What they would do is not done.
