version: "2"

run:
  build-tags: [compose]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/snakeq/snakeq]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Data flows one way: files, gridfile, enqueue, asynq, worker, solver, store, results.
    depguard:
      rules:
        settings:
          files: ["!**/config/*"]
          deny:
            - {pkg: github.com/spf13/viper, desc: only config reads settings}
        core:
          files: ["**/grid/**", "**/solver/*"]
          deny:
            - {pkg: github.com/redis, desc: grids and the solver know nothing of Redis}
            - {pkg: github.com/hibiken, desc: grids and the solver know nothing of the queue}
        enqueue:
          files: ["**/enqueue/*", "!$test"]
          deny:
            - {pkg: github.com/snakeq/snakeq/worker, desc: they meet only in Redis}
        worker:
          files: ["**/worker/*", "!$test"]
          deny:
            - {pkg: github.com/snakeq/snakeq/enqueue, desc: they meet only in Redis}
        oracle:
          files: ["!$test", "!**/testenv/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/oracle, desc: plain BFS is only for tests and benchmarks}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
