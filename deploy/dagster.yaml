telemetry:
  enabled: false
nux:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL # postgresql+psycopg2://USER:PASSWORD@HOST:PORT/DATABASE

concurrency:
  runs:
    max_concurrent_runs: 6
    tag_concurrency_limits:
      # Each build uses every core and up to `memory_limit`: keep this times that well within the machine's memory.
      # With Celery the workers do the building, so raise this, and the total above, by the number of workers.
      - key: dagster/partition
        limit: 2
      # A site's days are built one after another, since each diff needs the day before.
      - key: dagster/partition/site
        value: {applyLimitPerUniqueValue: true}
        limit: 1
      # Crawls take hours, and must leave room for builds.
      - key: crawl-pipeline/crawl
        limit: 4

# Ends runs that never start or never stop. Those that were killed are found by the `reconcile` sensor.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
  cancel_timeout_seconds: 300
  max_runtime_seconds: 86400 # keep this above every site's `crawl_timeout`

# The containers share no disk. A run's events are in Postgres, and its raw output is in the container's log.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 7
