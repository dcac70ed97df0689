apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: kiln
transitions:
  - from: "<1.1.0"
    to: ">=1.1.0 <1.2.0"
    verdict: manual
    summary: A Kiln that fires would crack.
    checks:
      - {id: kilns-cold, description: No Kiln fires., apiVersion: example.org/v1, kind: Kiln, expression: "!object.firing"}
    stepsByDeployer:
      - steps: [{id: cool, description: Cool the kilns., when: before, settledBy: [kilns-cold]}]
