version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, testifylint, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # The flow of CONTRIBUTING.md: each rule lists all that a folder may import
      # from this module, or all that it may not.
      # Tests may import anything, except in examples, where one file joins the bug benchmark.
      rules:
        text:
          list-mode: lax
          files: ["${base-path}/internal/text/**", "!$test"]
          deny: &module [{pkg: github.com/locksim/locksim/, desc: "it points against the flow in CONTRIBUTING.md"}]
        history:
          list-mode: lax
          files: ["${base-path}/history/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
        holds:
          list-mode: lax
          files: ["${base-path}/internal/holds/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
        model:
          list-mode: lax
          files: ["${base-path}/model/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/holds
        check:
          list-mode: lax
          files: ["${base-path}/internal/check/**", "${base-path}/checker/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/holds
            - github.com/locksim/locksim/model
            - github.com/locksim/locksim/internal/check
        schedule:
          list-mode: lax
          files: ["${base-path}/internal/schedule/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/schedule
        trace:
          list-mode: lax
          files: ["${base-path}/internal/trace/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
        engine:
          list-mode: lax
          files: ["${base-path}/internal/engine/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/schedule
            - github.com/locksim/locksim/internal/trace
            - github.com/locksim/locksim/internal/engine
        process:
          list-mode: lax
          files: ["${base-path}/internal/process/**", "!${base-path}/internal/process/client/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/engine/driver
            - github.com/locksim/locksim/internal/process
        client:
          list-mode: lax
          files: ["${base-path}/internal/process/client/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/checker
            - github.com/locksim/locksim/internal/schedule
            - github.com/locksim/locksim/internal/engine
            - github.com/locksim/locksim/internal/process
        search:
          list-mode: lax
          files: ["${base-path}/internal/search/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/holds
            - github.com/locksim/locksim/model
            - github.com/locksim/locksim/internal/check
            - github.com/locksim/locksim/checker
            - github.com/locksim/locksim/internal/schedule
            - github.com/locksim/locksim/internal/trace
            - github.com/locksim/locksim/internal/engine
            - github.com/locksim/locksim/internal/process
            - github.com/locksim/locksim/internal/search
        report:
          list-mode: lax
          files: ["${base-path}/internal/report/**", "!$test"]
          deny: *module
          allow:
            - github.com/locksim/locksim/internal/text
            - github.com/locksim/locksim/history
            - github.com/locksim/locksim/internal/holds
            - github.com/locksim/locksim/model
            - github.com/locksim/locksim/internal/check
            - github.com/locksim/locksim/checker
            - github.com/locksim/locksim/internal/schedule
            - github.com/locksim/locksim/internal/trace
            - github.com/locksim/locksim/internal/engine
            - github.com/locksim/locksim/internal/process
            - github.com/locksim/locksim/internal/search
            - github.com/locksim/locksim/internal/report
        sim:
          list-mode: lax
          files: ["${base-path}/sim/*.go", "${base-path}/sim/internal/**", "!$test"]
          deny:
            - {pkg: github.com/locksim/locksim/sim/servers, desc: a user links only the servers that they import}
        servers:
          list-mode: lax
          files: ["${base-path}/sim/**", "!$test"]
          deny:
            - {pkg: github.com/locksim/locksim/internal/recipe, desc: it points against the flow}
            - {pkg: github.com/locksim/locksim/protocols, desc: it points against the flow}
            - {pkg: github.com/locksim/locksim/internal/cli, desc: it points against the flow}
            - {pkg: github.com/locksim/locksim/simrun, desc: it points against the flow}
        recipe:
          list-mode: lax
          files: ["${base-path}/internal/recipe/**", "!$test"]
          deny:
            - {pkg: github.com/locksim/locksim/protocols, desc: it points against the flow}
            - {pkg: github.com/locksim/locksim/internal/cli, desc: it points against the flow}
            - {pkg: github.com/locksim/locksim/simrun, desc: it points against the flow}
        front:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "${base-path}/simrun/**", "!$test"]
          deny:
            - {pkg: github.com/locksim/locksim/sim/servers, desc: a user's simrun links only the servers that they import}
            - {pkg: github.com/locksim/locksim/protocols, desc: a user's simrun links only their own locks}
        entries:
          list-mode: lax
          files: ["${base-path}/protocols/protocols.go", "${base-path}/protocols/*/catalogue.go"]
          deny:
            - {pkg: github.com/locksim/locksim/internal/, desc: a catalogue entry needs only internal/recipe}
          allow:
            - github.com/locksim/locksim/internal/recipe
        locks:
          list-mode: lax
          files:
            - ${base-path}/protocols/**
            - "!${base-path}/protocols/protocols.go"
            - "!${base-path}/protocols/*/catalogue.go"
            - "!$test"
          deny:
            - {pkg: github.com/locksim/locksim/internal/, desc: "a reader must be able to copy a lock, so it uses only the public API"}
        examples:
          list-mode: lax
          files: ["${base-path}/examples/**", "!${base-path}/examples/internal/expect/benchmark.go"]
          deny:
            - {pkg: github.com/locksim/locksim/internal/, desc: "an example is a user's test, so it uses only the public API"}
        testkit:
          list-mode: lax
          files: ["$all", "!${base-path}/internal/testkit/**", "!${base-path}/examples/internal/expect/benchmark.go", "!$test"]
          deny:
            - {pkg: github.com/locksim/locksim/internal/testkit, desc: it is for tests only}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
