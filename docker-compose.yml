# docker compose up -d --scale worker=4
# The variables are listed in docs/operations.md.

x-snakeq: &snakeq
  build:
    context: .
    args:
      GO_IMAGE: ${GO_IMAGE:-golang:1.26}
  environment:
    SNAKEQ_REDIS: redis:6379
  depends_on:
    redis:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]

services:
  redis:
    image: ${REDIS_IMAGE:-redis:7}
    command: [redis-server, --dir, /data, --appendonly, "yes", --save, "", --protected-mode, "no",
              --maxmemory, "${REDIS_MAXMEMORY:-1gb}", --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      timeout: 3s
      retries: 60
    restart: unless-stopped

  worker:
    <<: *snakeq
    command: [worker, --data-root, /data]
    volumes: ["${DATA_DIR:-.}:/data:ro"]
    stop_grace_period: 30s
    restart: unless-stopped

  dashboard:
    <<: *snakeq
    # No password, because the port is published on loopback only.
    command: [dashboard, --listen, ":8080", --no-password, --allow-host, dashboard]
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8080}:8080"]
    restart: unless-stopped

  # docker compose run --rm -T cli enqueue --shared --batch first examples
  cli:
    <<: *snakeq
    profiles: [cli]
    command: [--help]
    volumes: ["${DATA_DIR:-.}:/data:ro"]
    tmpfs: ["/tmp:mode=1777"] # for a zip that comes through stdin

volumes:
  redis:
