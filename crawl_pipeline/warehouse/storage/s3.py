"""An S3 client on s3fs that retries busy servers, and never reports a failure as "not found"."""

import asyncio
import random
import time
import uuid
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from aiohttp import ClientError as TransferError
from botocore.exceptions import BotoCoreError, HTTPClientError, IncompleteReadError, NoCredentialsError
from botocore.exceptions import ConnectionError as UnreachableError
from botocore.parsers import ResponseParserError
from fsspec.asyn import sync
from s3fs import S3FileSystem

from crawl_pipeline.errors import StorageError

_PART_BYTES = 16 * 2**20
_DOWNLOAD_ATTEMPTS = 3
_UPLOAD_ATTEMPTS = 4
# A server may be silent for a long time while it puts a large file together.
_UPLOAD_TIMEOUT_SECONDS = 120
# How long a request is repeated while the server answers that it is busy. botocore alone gives up within 3 seconds.
PATIENCE_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 4
_CONFLICT = 409
_BUSY = (_CONFLICT, 429, 500, 502, 503, 504)
_BROKEN_TRANSFER = (TransferError, HTTPClientError, IncompleteReadError, TimeoutError)
_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (or AWS_PROFILE)"


class S3(S3FileSystem):  # type: ignore[misc]
    retries = 1  # botocore retries already, and the two counts would multiply.

    def __init__(self, read_timeout: int = 15) -> None:
        self._has_given_up = False
        config = {"retries": {"mode": "standard"}, "max_pool_connections": 32, "read_timeout": read_timeout}
        super().__init__(use_listings_cache=False, max_concurrency=4, config_kwargs=config)

    def split_path(self, path: str) -> tuple[str, str, None]:
        bucket, _, key = path.removeprefix("s3://").partition("/")
        return bucket, key, None

    def call_s3(self, method: str, **arguments: Any) -> Any:
        """Calls our `_call_s3`. The inherited method is bound to that of s3fs, and would skip ours."""
        return sync(self.loop, self._call_s3, method, **arguments)

    def request(self, method: str, url: str, **arguments: Any) -> Any:
        bucket, key, _ = self.split_path(url)
        return self.call_s3(method, Bucket=bucket, Key=key, **arguments)

    def listing(self, url: str, **arguments: Any) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each key below the folder, and with a `Delimiter` each subfolder too, by its relative name."""
        bucket, key, _ = self.split_path(url)
        prefix = f"{key}/" if key else ""
        while True:
            page = self.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, **arguments)
            if "IsTruncated" not in page:
                raise StorageError(f"{url}: {self._endpoint} does not answer as S3 does. Check AWS_ENDPOINT_URL.")
            for entry in (*page.get("Contents", ()), *page.get("CommonPrefixes", ())):
                yield entry.get("Key", entry.get("Prefix")).removeprefix(prefix), entry
            if not page["IsTruncated"]:
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def upload(self, path: str, url: str, mode: str) -> None:
        """Uploads a file. With mode "create", it raises FileExistsError if another writer was first."""
        mark = uuid.uuid4().hex
        try:
            S3(_UPLOAD_TIMEOUT_SECONDS)._put_whole(path, url, mode=mode, Metadata={"writer": mark})
        except StorageError as error:
            if mode != "create":
                raise
            # Servers refuse an existing key in several ways, and also refuse the retry of our own upload if its answer
            # was lost. The mark shows whose object is there.
            try:
                marks = self.request("head_object", url)["Metadata"].values()
            except FileNotFoundError:
                raise error from None
            if mark not in marks:
                raise FileExistsError(url) from error

    def _put_whole(self, path: str, url: str, **arguments: Any) -> None:
        """Uploads a file, and starts again if a multipart upload meets a conflict at its last step."""
        for attempts_left in reversed(range(_UPLOAD_ATTEMPTS)):
            try:
                self.put_file(path, url, chunksize=_PART_BYTES, **arguments)
            except StorageError as error:
                if not (attempts_left and _needs_new_upload(error.__cause__)):
                    raise
                time.sleep(1)
            else:
                return

    def unfinished_uploads(self, url: str) -> list[tuple[str, str]]:
        """The URL and id of up to 1,000 uploads in parts, below the folder."""
        bucket, key, _ = self.split_path(url)
        page = self.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=f"{key}/")
        return [(f"s3://{bucket}/{upload['Key']}", upload["UploadId"]) for upload in page.get("Uploads", ())]

    def download(self, url: str, **arguments: Any) -> tuple[dict[str, Any], bytes]:
        return sync(self.loop, self._download, url, **arguments)  # type: ignore[no-any-return]

    async def _download(self, url: str, **arguments: Any) -> tuple[dict[str, Any], bytes]:
        bucket, key, _ = self.split_path(url)
        for _attempt in range(_DOWNLOAD_ATTEMPTS):
            answer = await self._call_s3("get_object", Bucket=bucket, Key=key, **arguments)
            try:
                return answer, await answer["Body"].read()
            except _BROKEN_TRANSFER as error:
                failure = error
            finally:
                answer["Body"].close()
        raise StorageError(f"s3://{bucket}/{key}: {self._explain(failure, '')}") from failure

    async def _call_s3(self, method: str, *more: Any, **arguments: Any) -> Any:
        try:
            return await self._call_patiently(method, *more, **arguments)
        except (OSError, ValueError, BotoCoreError, ResponseParserError, TransferError) as error:
            url = f"s3://{arguments.get('Bucket')}/{arguments.get('Key', arguments.get('Prefix', ''))}".rstrip("/")
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code", "")
            if code in ("NoSuchKey", "404") and method in ("get_object", "head_object", "delete_object"):
                raise FileNotFoundError(f"{url}: there is no such file.") from error
            if code == "InvalidRange":
                raise EOFError(url) from error
            raise StorageError(f"{url}: {self._explain(error, code)}") from error

    async def _call_patiently(self, method: str, *more: Any, **arguments: Any) -> Any:
        """Retries while the server is busy. After one request gives up, none waits again until one succeeds."""
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.25
        while True:
            try:
                answer = await super()._call_s3(method, *more, **arguments)
            except OSError as error:
                if _status(error) not in _BUSY or _needs_new_upload(error):
                    raise
                if self._has_given_up or time.monotonic() > deadline:
                    self._has_given_up = True
                    raise
                await asyncio.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self._has_given_up = False
                return answer

    def _explain(self, error: Exception, code: str) -> str:
        if code == "NoSuchBucket":
            return f"{self._endpoint} has no such bucket. Create it, or check its name and AWS_ENDPOINT_URL."
        if code == "PreconditionFailed":
            return "this file was replaced while it was being read. Run again."
        if isinstance(error, NoCredentialsError):
            return f"there are no S3 keys. Set {_KEYS}."
        if isinstance(error, PermissionError):
            return f"{self._endpoint} refused access ({code}). Check {_KEYS}, and what those keys may do."
        if isinstance(error, (UnreachableError, *_BROKEN_TRANSFER)) and not code:
            return (
                f"cannot reach {self._endpoint} ({type(error).__name__}). "
                "Check that it is up and that AWS_ENDPOINT_URL is right, and run again."
            )
        cause = " ".join(f"{code} {error}".split()).rstrip(".")
        if _status(error) in _BUSY:
            return f"{self._endpoint} stayed busy or out of order: {cause}. Run again later."
        return f"a request to {self._endpoint} failed: {cause}. Check the address and the AWS settings, and run again."

    @property
    def _endpoint(self) -> str:
        return f"S3 at {urlsplit(self._s3.meta.endpoint_url).netloc.rpartition('@')[2]}" if self._s3 else "S3"


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error of s3fs, if the server answered at all."""
    response = getattr(error and error.__cause__, "response", None) or {}
    status: int | None = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return status


def _needs_new_upload(error: BaseException | None) -> bool:
    operation = getattr(error and error.__cause__, "operation_name", None)
    return _status(error) == _CONFLICT and operation == "CompleteMultipartUpload"
