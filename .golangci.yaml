version: "2"

run:
  build-tags: [full, compose, record]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/snakeq/snakeq]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gocritic, intrange, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: '_test\.go$'}
  settings:
    forbidigo:
      forbid:
        - {pattern: '^exec\.Command', msg: testenv.Command ends the program when a test run is killed}
    # A package never imports from a line above its own in docs/architecture.md.
    depguard:
      rules:
        settings:
          files: ["!**/config/*"]
          deny:
            - {pkg: github.com/spf13/viper, desc: only config reads settings}
        config:
          files: ["!**/cmd/**", "!**/config/*", "!$test"]
          deny:
            - {pkg: github.com/snakeq/snakeq/config, desc: it would bring viper into the library}
            - {pkg: github.com/spf13/pflag, desc: only commands have flags}
        asynq:
          files: ["!**/internal/queue/*", "!$test"]
          deny:
            - {pkg: github.com/hibiken/asynq$, desc: only internal/queue knows asynq}
        front-ends:
          files: ["**/cmd/snakeq/internal/**", "!$test"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/batch, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/batch/queue, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/batch/cache, desc: front ends use the public client}
        below-public:
          files: ["**/internal/**", "**/grid/**", "**/solver/*", "!**/cmd/**"]
          deny:
            - {pkg: github.com/snakeq/snakeq/enqueue, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/worker, desc: it is on a line above}
        below-batch:
          files: ["**/internal/**", "**/grid/**", "**/solver/*", "!**/cmd/**", "!**/internal/batch/**"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/batch, desc: it is on a line above}
        below-outdir:
          files: ["**/internal/**", "**/grid/**", "**/solver/*", "!**/cmd/**", "!**/internal/batch/**"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/output/outdir, desc: it is on a line above}
        below-pipeline:
          files: ["**/internal/**", "**/grid/**", "**/solver/*", "!**/cmd/**", "!**/internal/batch/**", "!**/internal/outdir/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/pipeline, desc: it is on a line above}
        below-record:
          files: ["**/internal/**", "**/grid/**", "**/solver/*", "!**/cmd/**", "!**/internal/batch/**", "!**/internal/{outdir,pipeline}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/output/record, desc: it is on a line above}
        below-task:
          files: ["**/grid/**", "**/solver/*", "**/internal/{storage,field,parquetmeta,fault,meter,timing,wire}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/batch/task, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/internal/batch/cache, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/internal/batch/queue, desc: it is on a line above}
        without-redis:
          files: ["**/grid/**", "**/solver/*", "**/internal/{outdir,record,task,storage}/*"]
          deny:
            - {pkg: github.com/redis, desc: these know nothing of Redis}
            - {pkg: github.com/snakeq/snakeq/internal/batch/redisconn, desc: these know nothing of Redis}
        below-gridfile:
          files: ["**/grid/*", "**/solver/*", "**/internal/{storage,field,parquetmeta,fault,meter,timing,wire}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/grid/gridfile, desc: it is on a line above}
        below-storage:
          files: ["**/grid/*", "**/solver/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/storage, desc: it is on a line above}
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
            - {pkg: github.com/snakeq/snakeq/test/oracle, desc: plain BFS is only for tests and benchmarks}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
