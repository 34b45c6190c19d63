rule_files: [../../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a fleet that is idle, or waits for a moment
    interval: 1m
    input_series:
      - {series: snakeq_workers, values: 0x10 2x10}
      - {series: snakeq_tasks_unfinished, values: 0x7 40x13}
      - {series: 'snakeq_batches_waiting{reason="Redis full"}', values: 0x7 1x2 0x10}
      - {series: 'snakeq_batches{state="cancelled"}', values: 3x21}
      - {series: snakeq_redis_used_bytes, values: 900x21}
      - {series: snakeq_redis_limit_bytes, values: 0x10 1800x10}
      - {series: snakeq_redis_up, values: 1x21}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 20m, exp_samples: []}

  - name: every fault
    interval: 1m
    input_series:
      - {series: snakeq_workers, values: 0x10}
      - {series: snakeq_tasks_unfinished, values: 40x10}
      - {series: 'snakeq_batches_waiting{reason="no worker"}', values: 1x10}
      - {series: 'snakeq_batches_waiting{reason="queue paused"}', values: 1x10}
      - {series: 'snakeq_batches{state="failed"}', values: 1x10}
      - {series: snakeq_redis_used_bytes, values: 650x10}
      - {series: snakeq_redis_limit_bytes, values: 1000x10}
      - {series: snakeq_redis_up, values: 0x10}
    alert_rule_test:
      - alertname: SnakeqNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'Tasks are waiting, and no worker is alive.'}
      - alertname: SnakeqBatchHeldUp
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, reason: queue paused}
            exp_annotations: {summary: 'A batch is held up: queue paused.'}
      - alertname: SnakeqBatchFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, state: failed}
            exp_annotations: {summary: 'A batch reads failed. Retry it, resume it or remove it.'}
      - alertname: SnakeqRedisFilling
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Redis is at 65% of its memory limit. Remove finished batches, or raise the limit.'}
      - alertname: SnakeqRedisDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Redis does not answer the dashboard.}

  - name: the dashboard goes away
    interval: 1m
    input_series:
      - {series: snakeq_redis_up, values: 1x4 stale}
    alert_rule_test:
      - {alertname: SnakeqDashboardDown, eval_time: 4m, exp_alerts: []}
      - alertname: SnakeqDashboardDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'The dashboard cannot be scraped, so nothing is known of the fleet.'}
