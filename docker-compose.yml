# docker compose up -d --scale worker=4
# The variables are listed in docs/operations.md.

x-build: &build
  context: .
  args:
    GO_IMAGE: ${GO_IMAGE:-golang:1.26}

# A variable without a value is passed on if the shell or a .env file has it.
x-redis: &redis
  SNAKEQ_REDIS: redis:6379
  SNAKEQ_REDIS_PASSWORD:

x-snakeq: &snakeq
  image: ${COMPOSE_PROJECT_NAME:-snakeq}:local
  pull_policy: never
  environment:
    <<: *redis
    SNAKEQ_INSTANCE_ROLE:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_REGION:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
    AWS_ENDPOINT_URL_S3:
    AWS_S3_ADDRESSING_STYLE:
    AWS_REQUEST_CHECKSUM_CALCULATION:
    HF_TOKEN:
    HF_ENDPOINT:
  depends_on:
    redis:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]

services:
  redis:
    image: ${REDIS_IMAGE:-redis:7}
    command: [redis-server, --dir, /data, --appendonly, "yes", --save, "", --protected-mode, "no",
              --maxmemory, "${REDIS_MAXMEMORY:-1gb}", --maxmemory-policy, noeviction, --requirepass, "${SNAKEQ_REDIS_PASSWORD:-}"]
    environment:
      REDISCLI_AUTH: ${SNAKEQ_REDIS_PASSWORD:-}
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
    build: *build
    # It starts as root only to become the folder's owner, to whom the output then belongs.
    user: "0"
    cap_add: [SETUID, SETGID, CHOWN]
    entrypoint: [/snakeq, --as-owner, --chown, "/data/${OUTPUT_DIR:-out}"]
    # By default both roots are the project's folder, but only OUTPUT_DIR can be written.
    command: [worker, --data-root, "${WORKER_DATA_ROOT:-/data}", --output-root, "${WORKER_OUTPUT_ROOT:-/data}"]
    volumes: ["${DATA_DIR:-.}:/data:ro", "${DATA_DIR:-.}/${OUTPUT_DIR:-out}:/data/${OUTPUT_DIR:-out}"]
    tmpfs: &scratch ["/tmp:mode=1777"] # for a zip in a stream, and the records of one large JSON object
    healthcheck:
      test: [CMD, /snakeq, --as-owner, health]
    stop_grace_period: 30s
    restart: unless-stopped

  # It has the worker's image. Two builds of one name at once can fail.
  dashboard:
    <<: *snakeq
    environment:
      <<: *redis
      SNAKEQ_PASSWORD:
    # It needs no password, because the port is published on loopback only. One that is set is still asked for.
    command: [dashboard, --listen, ":8080", --no-password, --allow-host, dashboard]
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8080}:8080"]
    volumes: ["uploads:/tmp"] # for a zip or Parquet file. Without a name, each "down" would leave a volume behind.
    restart: unless-stopped

  # docker compose run --rm -T cli label examples --output-dir out/labelled --shared
  cli:
    <<: *snakeq
    profiles: [cli]
    build: *build
    # It starts as root only to become the folder's owner, to whom its -o files then belong.
    user: "0"
    cap_add: [SETUID, SETGID]
    entrypoint: [/snakeq, --as-owner]
    command: [--help]
    volumes: ["${DATA_DIR:-.}:/data"]
    tmpfs: *scratch

volumes:
  redis:
  uploads:
