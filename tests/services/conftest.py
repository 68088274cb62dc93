import os
import uuid
from pathlib import Path

import pytest

from crawl_pipeline.warehouse.storage.s3 import S3
from tests.services.relay import relay_to
from tests.services.servers import BUCKET, seaweedfs


class Bucket:
    """One test's own prefix on the S3 server. Names are relative to it."""

    def __init__(self, server):
        self.client = server.client
        self.env = server.env
        self.prefix = uuid.uuid4().hex
        self.url = f"s3://{BUCKET}/{self.prefix}"

    def put(self, name, data):
        self.client.put_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}", Body=data)

    def get(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}")["Body"].read()

    def delete(self, name):
        self.client.delete_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}")

    def upload(self, folder, name):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{name}/{path.relative_to(folder)}", path.read_bytes())

    def names(self, under=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=f"{self.prefix}/{under}")
        return [each["Key"].partition("/")[2] for page in pages for each in page.get("Contents", ())]

    @property
    def settings(self):
        """The lines of crawl-pipeline.toml that put a project here."""
        return f'crawls = "{self.url}/crawls"\nwarehouse = "{self.url}/warehouse"\n'


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """Also points this process, and those that it starts, at the server."""
    for name, value in s3_server.env.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    S3.clear_instance_cache()
    yield Bucket(s3_server)
    S3.clear_instance_cache()


@pytest.fixture
def relay(s3_server, bucket, monkeypatch):
    """The pipeline's requests go through it. Those of `bucket` do not."""
    with relay_to(s3_server.port) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay
