"""podsum's own bucket. A missing object is an answer; every other failure is an outage."""

import shutil
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

from podsum.errors import BadSetting, Unavailable
from podsum.naming import safe_name
from streams.metrics import S3_ERRORS
from streams.outages import ONCE, Patience
from streams.settings import Settings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

AREAS = ("heads", "work", "results", "uploads")
BINARY = "application/octet-stream"
_ONE_REQUEST_BYTES = 8 << 20
_PASSING = ("RequestTimeout", "ExpiredToken", "TokenRefreshRequired")
_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def is_refusal(error: BaseException | None) -> bool:
    """Whether the store, or boto3 for want of credentials, said no, and will say so again."""
    if isinstance(error, ClientError):
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        return status < 500 and status != 429 and error_code(error) not in _PASSING
    return isinstance(error, NoCredentialsError | ParamValidationError)


class Bucket:
    def __init__(self, settings: Settings, patience: Patience = ONCE) -> None:
        if not settings.s3_bucket:
            raise BadSetting("set PODSUM_S3_BUCKET to the bucket that podsum may write to")
        self.name = settings.s3_bucket
        self.prefix = settings.s3_prefix
        self._patience = patience
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "max_attempts": 1},
            max_pool_connections=64,  # the jobs of a batch use the bucket at the same time
        )
        try:
            self.client: S3Client = boto3.Session().client("s3", config=config)
        except (BotoCoreError, ValueError) as error:
            raise BadSetting(f"the AWS_* settings are wrong: {error}") from error

    def folder(self, area: str, id: str) -> str:
        return f"{self.prefix}{area}/{safe_name(id)}/"

    def uri(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def owns(self, bucket: str, key: str) -> bool:
        return bucket == self.name and key.startswith(tuple(f"{self.prefix}{a}/" for a in AREAS))

    def call(self, request: Callable[[], T]) -> T:
        """Make a request with `client`, as patiently as this bucket was told to."""

        def once() -> T:
            try:
                return request()
            except (ClientError, BotoCoreError, Boto3Error) as error:
                S3_ERRORS.inc()
                raise Unavailable(f"S3 failed: {error}") from error

        return self._patience("s3", once)

    def read(self, key: str) -> tuple[bytes, str] | None:
        """An object's bytes and ETag."""

        def request() -> tuple[bytes, str] | None:
            try:
                found = self.client.get_object(Bucket=self.name, Key=key)
            except self.client.exceptions.NoSuchKey:
                return None
            return found["Body"].read(), found["ETag"]

        return self.call(request)

    def swap(self, key: str, body: bytes, etag: str | None) -> bool:
        """Write JSON if the object still has this ETag, or with no ETag, if there is no object."""

        def request() -> bool:
            put = {"Bucket": self.name, "Key": key, "Body": body, "ContentType": "application/json"}
            condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
            try:
                self.client.put_object(**put, **condition)  # type: ignore[arg-type]
            except ClientError as error:
                if error_code(error) in _LOST_RACE:
                    return False
                raise
            return True

        return self.call(request)

    def download(self, key: str, path: Path) -> bool:
        def request() -> bool:
            try:
                found = self.client.get_object(Bucket=self.name, Key=key)
            except self.client.exceptions.NoSuchKey:
                return False
            with path.open("wb") as file:
                shutil.copyfileobj(found["Body"], file, 1 << 20)
            return True

        return self.call(request)

    def upload(self, path: Path, key: str, content_type: str = BINARY) -> None:
        def request() -> None:
            if path.stat().st_size > _ONE_REQUEST_BYTES:
                self.client.upload_file(str(path), self.name, key, {"ContentType": content_type})
            else:
                self.client.put_object(
                    Bucket=self.name, Key=key, Body=path.read_bytes(), ContentType=content_type
                )

        self.call(request)

    def keys(self, prefix: str) -> list[str]:
        return self.call(lambda: self.list_once(self.name, prefix))

    def list_once(self, bucket: str, prefix: str) -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [found["Key"] for page in pages for found in page.get("Contents", [])]

    def delete(self, keys: Iterable[str]) -> None:
        """One request each: several stores refuse the checksum that boto3 puts on a batch."""
        for key in keys:
            self.call(lambda key=key: self.client.delete_object(Bucket=self.name, Key=key))  # type: ignore[misc]

    def check(self) -> None:
        """Use every right that a worker needs, and see that conditional writes are honoured."""
        key = f"{self.prefix}work/--check/{uuid.uuid4().hex}"
        created = self.swap(key, b"1", None)
        try:
            _, etag = self.read(key) or (b"", "")
            refused = not self.swap(key, b"2", None) and not self.swap(key, b"3", f'"{"0" * 32}"')
            if not (created and refused and self.swap(key, b"4", etag) and self.keys(key)):
                raise BadSetting(
                    f"the store behind PODSUM_S3_BUCKET ({self.name}) does not honour"
                    " conditional writes (If-Match and If-None-Match), which podsum needs"
                )
        finally:
            self.delete([key])
