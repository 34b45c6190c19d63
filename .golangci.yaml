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
          files: ["**/cmd/snakeq/internal/**"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/ledger, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/fleet, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/queue, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/cache, desc: front ends use the public client}
            - {pkg: github.com/snakeq/snakeq/internal/room, desc: front ends use the public client}
        internal:
          files: ["**/internal/**", "!**/cmd/**"]
          deny:
            - {pkg: github.com/snakeq/snakeq/enqueue, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/worker, desc: it is on a line above}
        below-fleet:
          files: ["**/internal/**", "!**/internal/fleet/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/fleet, desc: it is on a line above}
        below-ledger:
          files: ["**/internal/{local,shard,solve,queue,cache,redisconn,task}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/room, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/internal/ledger, desc: it is on a line above}
        below-shard:
          files: ["**/internal/{room,ledger,queue,cache,redisconn,task}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/local, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/internal/shard, desc: it is on a line above}
            - {pkg: github.com/snakeq/snakeq/internal/solve, desc: it is on a line above}
        below-queue:
          files: ["**/internal/{cache,redisconn,task}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/internal/queue, desc: it is on a line above}
        core:
          files: ["**/grid/**", "**/solver/*", "**/internal/{task,source}/*"]
          deny:
            - {pkg: github.com/redis, desc: these know nothing of Redis}
            - {pkg: github.com/snakeq/snakeq/internal/redisconn, desc: these know nothing of Redis}
        bottom:
          files: ["**/grid/*", "**/solver/*", "**/internal/{source,field}/*"]
          deny:
            - {pkg: github.com/snakeq/snakeq/grid/gridfile, desc: it is on a line above}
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
