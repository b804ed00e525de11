version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/penstock/penstock]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors are sentences for users, and many begin with a name such as Redshift.
      checks: [all, -ST1005, -QF1008]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    depguard:
      rules:
        only-infra-imports-the-cdk:
          files: ["!**/infra/**"]
          deny:
            - {pkg: github.com/aws/aws-cdk-go, desc: only infra imports the CDK}
            - {pkg: github.com/aws/constructs-go, desc: only infra imports the CDK}
            - {pkg: github.com/aws/jsii-runtime-go, desc: only infra imports the CDK}
            - {pkg: github.com/penstock/penstock/infra, desc: only infra imports the CDK}
        rigs-are-for-tests:
          files: ["!$test", "!**/internal/**"]
          deny:
            - {pkg: github.com/penstock/penstock/internal, desc: internal holds test rigs only}
            - {pkg: github.com/stretchr/testify, desc: product code links no test library}
            - {pkg: github.com/johannesboyne/gofakes3, desc: product code links no test library}
        shared-knows-no-driver:
          files: ["**/shared/**"]
          deny:
            - {pkg: github.com/penstock/penstock/cmd, desc: "cmd imports shared, not the reverse"}
            - {pkg: github.com/penstock/penstock/functions, desc: "functions import shared, not the reverse"}
        # Each folder of shared/ imports only those below it in docs/internals/architecture.md.
        below-operate:
          files: ["**/shared/pipeline/**", "**/shared/load/**", "**/shared/warehouse/**", "**/shared/state/**", "**/shared/read/**", "**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/operate, desc: operate is a higher layer}]
        below-pipeline:
          files: ["**/shared/load/**", "**/shared/warehouse/**", "**/shared/state/**", "**/shared/read/**", "**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/pipeline, desc: pipeline is a higher layer}]
        below-load:
          files: ["**/shared/warehouse/**", "**/shared/state/**", "**/shared/read/**", "**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/load, desc: load is a higher layer}]
        below-warehouse:
          files: ["**/shared/state/**", "**/shared/read/**", "**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/warehouse, desc: warehouse is a higher layer}]
        below-state:
          files: ["**/shared/read/**", "**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/state, desc: state is a higher layer}]
        below-read:
          files: ["**/shared/source/**", "**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/read, desc: read is a higher layer}]
        below-source:
          files: ["**/shared/config/**", "**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/source, desc: source is a higher layer}]
        below-config:
          files: ["**/shared/value/**", "**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/config, desc: config is a higher layer}]
        below-value:
          files: ["**/shared/sys/**", "!$test"]
          deny: [{pkg: github.com/penstock/penstock/shared/value, desc: value is a higher layer}]
        only-a-warehouse-speaks-sql:
          files: ["**/shared/read/**", "**/shared/source/**", "**/shared/state/**", "!$test"]
          deny: [{pkg: github.com/jackc/pgx, desc: only a warehouse speaks to a database}]
        a-warehouse-knows-no-format:
          files: ["**/shared/warehouse/**"]
          deny: [{pkg: github.com/penstock/penstock/shared/read, desc: a warehouse knows no file format}]
