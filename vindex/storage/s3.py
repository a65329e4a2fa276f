"""Amazon S3 and compatible stores, through boto3. Needs the `s3` extra."""

import contextlib
import errno
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

from vindex.storage import types
from vindex.storage.types import CutShortError, OutageError, Status

lists_in_depth = etag_identifies_bytes = True

_ARCHIVE_CLASSES = ("GLACIER", "DEEP_ARCHIVE")  # GLACIER_IR can be read at once.
_CONNECTIONS = 32
_lock = threading.Lock()


def status(url: str) -> Status | None:
    if not _address(url)["Key"]:
        return None
    try:
        with _client() as client:
            head = client.head_object(**_address(url))
    except FileNotFoundError:
        return None
    is_cold = head.get("StorageClass") in _ARCHIVE_CLASSES or "ArchiveStatus" in head
    is_restored = 'ongoing-request="false"' in head.get("Restore", "")
    return _status(head["ContentLength"], head, is_cold and not is_restored)


def pages(prefix: str, is_deep: bool) -> Iterator[dict[str, Status | None]]:
    bucket, key = _address(prefix).values()
    request = {"Bucket": bucket, "Prefix": key, "OptionalObjectAttributes": ["RestoreStatus"]}
    request |= {} if is_deep else {"Delimiter": "/"}
    while True:
        with _client() as client:
            page = client.list_objects_v2(**request)
            # Other stores may not say in a listing which archived objects have been restored.
            lists_restores = ".amazonaws." in client.meta.endpoint_url
        found: dict[str, Status | None] = {
            f"s3://{bucket}/{folder['Prefix'][:-1]}": None
            for folder in page.get("CommonPrefixes", ())
        }
        for item in page.get("Contents", ()):
            is_restored = item.get("RestoreStatus", {}).get("IsRestoreInProgress") is False
            is_archived = item.get("StorageClass") in _ARCHIVE_CLASSES and not is_restored
            url, listed = f"s3://{bucket}/{item['Key']}", _status(item["Size"], item, is_archived)
            if not url.endswith("/"):  # Consoles mark an empty folder with such a key.
                found[url] = (is_archived and not lists_restores and status(url)) or listed
        yield found
        if page.get("IsTruncated") is False:
            return
        if not (token := page.get("NextContinuationToken")):
            raise OutageError("the store's listing was cut short")
        request["ContinuationToken"] = token


def read(url: str, status: Status, start: int, end: int) -> Iterator[bytes]:
    with _client() as client:
        response = client.get_object(
            **_address(url), Range=f"bytes={start}-{end - 1}", IfMatch=f'"{status.etag}"'
        )
        with contextlib.closing(response["Body"]) as body:
            if response["ContentLength"] == end - start:
                yield from body.iter_chunks(types.CHUNK_BYTES)
                return
    raise OSError(errno.EIO, "its store sent another range than was asked for")


def _address(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def _status(size: int, item: Any, is_archived: bool) -> Status:
    # Some stores list milliseconds, but HEAD never gives them.
    return Status(size, item["ETag"].strip('"'), int(item["LastModified"].timestamp()), is_archived)


@contextlib.contextmanager
def _client() -> Iterator[Any]:
    """Turns boto3's errors into OSErrors. Their messages are not passed on: some quote keys."""
    try:
        from botocore import exceptions
    except ImportError:  # As an outage, so that a search or an export goes on without the footage.
        raise OutageError("reading S3 needs an extra: pip install 'vindex-video[s3]'") from None
    settings = tuple(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        with _lock:
            client = _connect(os.getpid(), settings)
        yield client
    except exceptions.ClientError as error:
        raise _refusal(error.response) from None
    except (exceptions.IncompleteReadError, exceptions.ResponseStreamingError):
        raise CutShortError from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError):
        raise OutageError("its store cannot be reached") from None
    except exceptions.NoCredentialsError:
        _connect.cache_clear()
        raise OutageError("no credentials for its store were found") from None
    except Exception as error:  # A bad profile, endpoint or bucket name, or a garbled answer.
        raise OutageError(f"its store cannot be used ({type(error).__name__})") from None


@functools.lru_cache(maxsize=1)
def _connect(process: int, settings: object) -> Any:
    """The arguments only key the cache: a fork, or a change of settings, gets a new client."""
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=types.CONNECT_SECONDS,
        read_timeout=types.READ_SECONDS,
        retries={"mode": "standard", "total_max_attempts": types.ATTEMPTS},
        max_pool_connections=_CONNECTIONS,
        response_checksum_validation="when_required",  # A range has no checksum of its own.
    )
    return boto3.session.Session().client("s3", config=config)


def _refusal(response: Any) -> OSError:
    code = response.get("Error", {}).get("Code", "")
    number = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if code == "InvalidObjectState":
        return OSError(errno.EACCES, types.ARCHIVED)
    if code == "NoSuchBucket":
        return OutageError("its bucket does not exist")
    if number == 404:
        return FileNotFoundError(errno.ENOENT, "its store does not have it")
    if number in (412, 416):
        return types.changed()
    if number == 429 or number >= 500:
        return OutageError(f"its store is overloaded or failing ({code or number})")
    _connect.cache_clear()  # The credentials file may have been renewed since it was read.
    reason = f"its store refused access ({code or number}); check that the credentials are current"
    return PermissionError(errno.EACCES, reason)
