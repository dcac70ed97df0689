version: "2"
run:
  timeout: 25m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports run one way: shared, then decide, then read and act, then print. docs/architecture.md has the stages.
    depguard:
      rules:
        api:
          files: ["**/api/v1alpha1/*.go", "**/internal/component/*.go", "!$test"]
          deny:
            - {pkg: stile.dev/stile/internal, desc: the plain types import nothing of ours}
        shared:
          files: ["**/internal/{component,once,secret,yamlfile,document,valuepath,manifest}/*.go", "!$test"]
          list-mode: lax
          allow:
            - stile.dev/stile/internal/component$
            - stile.dev/stile/internal/valuepath$
            - stile.dev/stile/internal/yamlfile$
          deny:
            - {pkg: stile.dev/stile/internal, desc: what all stages share depends on none of them}
        decide:
          files: ["**/internal/{assess,conduct,crd,fleet,hazard,health,kubeapi,machine,plan,record,releasenotes,remedy,status,window}/*.go", "**/internal/fleet/simulated/*.go", "!$test"]
          list-mode: lax
          allow:
            - stile.dev/stile/internal/assess$
            - stile.dev/stile/internal/component$
            - stile.dev/stile/internal/conduct$
            - stile.dev/stile/internal/crd$
            - stile.dev/stile/internal/document$
            - stile.dev/stile/internal/fleet$
            - stile.dev/stile/internal/hazard$
            - stile.dev/stile/internal/health$
            - stile.dev/stile/internal/kubeapi$
            - stile.dev/stile/internal/ownapi$
            - stile.dev/stile/internal/plan$
            - stile.dev/stile/internal/record$
            - stile.dev/stile/internal/releasenotes$
            - stile.dev/stile/internal/remedy$
            - stile.dev/stile/internal/secret$
            - stile.dev/stile/internal/window$
            - stile.dev/stile/internal/yamlfile$
          deny:
            - {pkg: stile.dev/stile/internal, desc: &pure a decision is a function of plain values and a clock}
            - {pkg: net/http, desc: *pure}
            - {pkg: os/exec, desc: *pure}
            - {pkg: k8s.io/client-go/dynamic, desc: *pure}
            - {pkg: k8s.io/client-go/rest, desc: *pure}
            - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
        read:
          files: ["**/internal/{catalog,chart,check,gate,gittree,inventory,kube,live,observe,recipe,render,settings}/**", "!$test"]
          deny:
            - {pkg: stile.dev/stile/internal/act, desc: &reads what reads the world changes nothing}
            - {pkg: stile.dev/stile/internal/backup, desc: *reads}
            - {pkg: stile.dev/stile/internal/deploy, desc: *reads}
            - {pkg: stile.dev/stile/internal/node, desc: *reads}
            - {pkg: stile.dev/stile/internal/run, desc: *reads}
        below-print:
          files: ["**/internal/**", "!**/internal/{cli,reference,report,screen,web}/**", "!$test"]
          deny:
            - {pkg: stile.dev/stile/internal/report, desc: &prints only the last stage prints}
            - {pkg: stile.dev/stile/internal/screen, desc: *prints}
            - {pkg: stile.dev/stile/internal/web, desc: *prints}
        below-commands:
          files: ["**/internal/**", "!**/internal/{cli,reference}/**", "!$test"]
          deny:
            - {pkg: stile.dev/stile/internal/cli, desc: &wires only the commands wire things together}
            - {pkg: stile.dev/stile/internal/controller, desc: *wires}
            - {pkg: github.com/spf13/cobra, desc: *wires}
        real-clusters:
          deny:
            - {pkg: k8s.io/client-go/dynamic/fake, desc: &real test against a sandbox}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: *real}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: *real}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - stile.dev/stile
