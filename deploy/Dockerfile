# Build from the repository's root: docker build --file deploy/Dockerfile .
FROM python:3.14-slim AS build
WORKDIR /source
COPY README.md constraints.txt pyproject.toml ./
COPY crawl_pipeline crawl_pipeline
# crawl_pipeline/sql is a link to this folder.
COPY sql sql
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[celery]'

FROM python:3.14-slim
# wget is for the `crawl` setting.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home pipeline \
    && install --directory --owner pipeline /dagster /project
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH DAGSTER_HOME=/dagster DAGSTER_DISABLE_TELEMETRY=true PYTHONUNBUFFERED=1
USER 10001
WORKDIR /project
CMD ["crawl-pipeline", "--help"]
