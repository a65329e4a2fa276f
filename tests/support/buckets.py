"""S3 on loopback: `moto_server`, behind a proxy that counts what passes and can make it fail."""

import contextlib
import http.client
import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.programs import wait_for

CUT = "cut"  # a fault: half of the body is sent
_names = itertools.count()


@dataclass
class Passed:
    method: str
    path: str
    bytes: int = 0

    @property
    def is_listing(self):
        return "list-type=2" in self.path


class Proxy(ThreadingHTTPServer):
    """`fault(request)` may return CUT, or the status, headers and body of another answer."""

    request_queue_size = 64

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.passed, self.fault = [], lambda request: None
        self.delay, self.page_size, self.ignores_ranges = 0, None, False

    def bytes_read(self):
        return sum(request.bytes for request in self.passed if not request.is_listing)

    def handle_error(self, request, client_address):
        """Clients hang up on answers that they do not want."""


def refusal(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request = Passed(self.command, self.path)
        self.server.passed.append(request)
        time.sleep(self.server.delay)
        fault = self.server.fault(request)
        status, headers, body = self._forwarded(request) if fault in (None, CUT) else fault
        self.send_response_only(status)
        for name, value in ({"content-length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        body = b"" if self.command == "HEAD" else body[: len(body) // 2] if fault == CUT else body
        request.bytes, self.close_connection = len(body), fault == CUT
        self.wfile.write(body)

    do_HEAD = do_GET

    def _forwarded(self, request):
        size, path = self.server.page_size, self.path
        path += f"&max-keys={size}" if size and request.is_listing else ""
        if self.server.ignores_ranges:
            del self.headers["Range"]
        with contextlib.closing(http.client.HTTPConnection(*self.server.upstream)) as moto:
            moto.request(self.command, path, headers=dict(self.headers))
            answer = moto.getresponse()
            headers = {name.lower(): value for name, value in answer.getheaders()}
            headers.pop("connection", None)
            return answer.status, headers, answer.read()

    def log_message(self, *_):
        pass


class Store:
    """`environment` points vindex at the proxy. The test's own client goes straight to moto."""

    def __init__(self, proxy):
        import boto3
        from botocore.config import Config

        self.proxy = proxy
        self.environment = {
            "AWS_ENDPOINT_URL": proxy.url,
            "AWS_ACCESS_KEY_ID": "made-up-id",
            "AWS_SECRET_ACCESS_KEY": "made-up-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        self._connect = lambda: boto3.session.Session().client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{proxy.upstream[1]}",
            config=Config(signature_version="s3v4"),
        )
        self._client = None

    def new_bucket(self):
        assert self.environment.items() <= os.environ.items(), "apply `environment` first"
        self._client = self._client or self._connect()
        self.proxy.reset()
        return Bucket(self._client, self.proxy, f"footage-{next(_names)}")


class Bucket:
    def __init__(self, client, proxy, name):
        self.client, self.proxy, self.name, self.url = client, proxy, name, f"s3://{name}"
        client.create_bucket(Bucket=name)

    def put(self, key, content, **options):
        body = content if isinstance(content, bytes) else Path(content).read_bytes()
        self.client.put_object(Bucket=self.name, Key=key, Body=body, **options)
        return f"{self.url}/{key}"

    def copy(self, old, new, **options):
        source = {"Bucket": self.name, "Key": old}
        self.client.copy_object(Bucket=self.name, Key=new, CopySource=source, **options)

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def signed(self, key, seconds=600):
        place = {"Bucket": self.name, "Key": key}
        url = self.client.generate_presigned_url("get_object", place, seconds)
        return url.replace(self.client.meta.endpoint_url, self.proxy.url)


@contextlib.contextmanager
def running_store():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [Path(sys.executable).with_name("moto_server"), "-H", address[0], "-p", address[1]]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with (
        subprocess.Popen(map(str, command), env=environment, **quiet) as moto,
        Proxy(address) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            wait_for(is_listening)
            yield Store(proxy)
        finally:
            proxy.shutdown()
            moto.terminate()
