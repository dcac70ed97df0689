apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: argo-cd
charts:
  - name: argo-cd
    repositories: [https://argoproj.github.io/argo-helm, oci://ghcr.io/argoproj/argo-helm]
transitions:
  - from: ">=8.0.0 <9.0.0"
    to: ">=9.0.0 <10.0.0"
    verdict: manual
    summary: The chart no longer sets applicationsetcontroller.policy to sync, so each ApplicationSet's own policy counts.
    references: [https://github.com/argoproj/argo-helm/blob/main/charts/argo-cd/README.md#changelog]
    checks:
      - id: no-policy-of-its-own
        description: No ApplicationSet has an applicationsSync other than sync, which the old default overrode.
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        expression: >-
          !has(object.spec.syncPolicy) || !has(object.spec.syncPolicy.applicationsSync) ||
          object.spec.syncPolicy.applicationsSync == 'sync'
    stepsByDeployer:
      - steps:
          - id: keep-policy
            description: >-
              If an ApplicationSet has an applicationsSync that must go on being overridden, set
              applicationsetcontroller.policy to sync under configs.params.
            when: before
            settledBy: [no-policy-of-its-own]
notes:
  - at: 6.0.0
    summary: The values server.config and server.rbacConfig give way to configs, and the Ingress values are reworked.
    references: &guide [https://github.com/argoproj/argo-helm/blob/main/charts/argo-cd/README.md#changelog]
  - at: 6.10.0
    summary: Redis now asks for a password, which a hook puts in the Secret argocd-redis.
    references: *guide
  - at: 7.0.0
    summary: The value configs.clusterCredentials is a map, no longer a list.
    references: *guide
  - at: 7.9.0
    summary: Redis goes back from 7.4 to 7.2. With redis-ha, its pods may have to be deleted after the upgrade.
    references: *guide
  - at: 8.0.0
    summary: >-
      Argo CD 3 tracks objects by annotation, so sync each Application once before anything is removed from it. Logs
      and an Application's objects need RBAC rules of their own, and repositories in argocd-cm are no longer read.
    references: [https://github.com/argoproj/argo-cd/blob/master/docs/operator-manual/upgrading/2.14-3.0.md]
  - at: 9.1.0
    summary: With redis-ha, the HAProxy Deployment must be replaced, and server-side diffing be off until it is.
    references: *guide
  - at: 10.0.0
    summary: NetworkPolicies are made by default; global.networkPolicy.create turns them off.
    references: *guide
