# The passwords come from .env in this folder: see docs/operations.md.
# Every port is on loopback, because Dagster's interface has no login.
name: crawl-pipeline

x-keys: &keys
  AWS_ACCESS_KEY_ID: crawl-pipeline
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}

x-pipeline: &pipeline
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  env_file: # for the alerts' secrets
    - path: .env
      required: false
  environment:
    <<: *keys
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_DEFAULT_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    DAGSTER_POSTGRES_URL: postgresql+psycopg2://dagster:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dagster
  volumes:
    - ./project:/project:ro
    - ./dagster.yaml:/dagster/dagster.yaml:ro
    - ./workspace.yaml:/dagster/workspace.yaml:ro
  depends_on:
    code:
      condition: service_healthy

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:15432:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dagster]
      interval: 5s
      start_period: 2m

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      # Only the S3 gateway asks for keys, so the rest listens inside the container alone.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *keys
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/status"]
      interval: 5s
      start_period: 2m

  bucket:
    <<: *pipeline
    restart: "no"
    command:
      - python
      - -c
      - import s3fs; s3fs.S3FileSystem().makedirs("crawl-pipeline", exist_ok=True)
    depends_on:
      s3:
        condition: service_healthy

  # Creates Dagster's tables, which two must not do at once, and brings them up to date after an upgrade.
  migrate:
    <<: *pipeline
    restart: "no"
    command: [dagster, instance, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  # The sensors and the runs live here, where both the webserver and the daemon can reload and stop them.
  code:
    <<: *pipeline
    command: [dagster, code-server, start, --module-name, crawl_pipeline.definitions, --host, 0.0.0.0, --port, "4000"]
    volumes:
      - home:/dagster
      - ./project:/project:ro
      - ./dagster.yaml:/dagster/dagster.yaml:ro
    healthcheck:
      test: [CMD, dagster, api, grpc-health-check, --host, 127.0.0.1, --port, "4000"]
      interval: 1m
      start_period: 3m
    depends_on:
      bucket:
        condition: service_completed_successfully
      migrate:
        condition: service_completed_successfully

  webserver:
    <<: *pipeline
    command: [dagster-webserver, --workspace, /dagster/workspace.yaml, --host, 0.0.0.0, --port, "3000"]
    ports:
      - 127.0.0.1:3000:3000

  daemon:
    <<: *pipeline
    command: [dagster-daemon, run, --workspace, /dagster/workspace.yaml]

  redis:
    image: redis:8
    profiles: [workers]
    restart: unless-stopped
    # Nothing in it needs to outlive a restart: a run sends its steps again.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    ports:
      - 127.0.0.1:16379:6379

  worker:
    <<: *pipeline
    profiles: [workers]
    command: [crawl-pipeline, worker]
    scale: 2
    stop_grace_period: 5m
    depends_on:
      code:
        condition: service_healthy
      redis:
        condition: service_started

volumes:
  home:
  postgres:
  s3:
