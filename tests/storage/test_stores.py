"""What every store must do, with no index or model."""

import random

import pytest

from tests.support.buckets import CUT, refusal
from vindex.storage import downloads, web
from vindex.storage.session import session
from vindex.system import disk

pytestmark = pytest.mark.quick
DATA = random.Random(0).randbytes(3_000_000)


@pytest.fixture(params=["s3", "signed"])
def url(request, bucket):
    stored = bucket.put("a b+c%20é.bin", DATA)
    return stored if request.param == "s3" else web.remember(bucket.signed("a b+c%20é.bin"))


def test_a_read_fetches_only_its_ranges(url, bucket):
    with disk.open_bytes(url) as file:
        for start in (2_000_000, 65_530, len(DATA) - 5):
            file.seek(start)
            assert file.read(100) == DATA[start : start + 100]
    assert bucket.proxy.bytes_read() < 300_000


def test_two_readers_in_step_fetch_each_byte_once_in_few_requests(url, bucket):
    with disk.open_bytes(url) as first, disk.open_bytes(url) as second:
        parts = [(first.read(30_000), second.read(30_000)) for _ in range(101)]
    assert [b"".join(side) for side in zip(*parts, strict=True)] == [DATA, DATA]
    assert bucket.proxy.bytes_read() <= len(DATA) + 2
    assert len(bucket.proxy.passed) < 16


def test_a_transfer_that_breaks_once_is_resumed(url, bucket):
    with disk.open_bytes(url) as file:
        faults = iter([CUT])
        bucket.proxy.fault = lambda _: next(faults, None)
        assert file.read() == DATA


def test_a_busy_store_is_asked_again(url, bucket):
    faults = iter([refusal(503, "SlowDown")])
    bucket.proxy.fault = lambda _: next(faults, None)
    assert disk.look(url).size == len(DATA)


def test_a_failed_read_that_was_swallowed_is_raised_at_the_end(url, bucket):
    with pytest.raises(OSError, match="cut short"), disk.open_bytes(url) as file:
        bucket.proxy.fault = lambda _: CUT
        with pytest.raises(OSError):
            file.read()


def test_two_versions_are_never_mixed(url, bucket):
    with pytest.raises(OSError, match="changed"), disk.open_bytes(url) as file:
        file.read(10)
        bucket.put("a b+c%20é.bin", DATA[::-1])
        file.read()


@pytest.mark.parametrize("fault", [refusal(403, "ExpiredToken"), refusal(503, "SlowDown")])
def test_only_the_stores_own_word_makes_an_object_missing(url, bucket, no_pauses, fault):
    bucket.delete("a b+c%20é.bin")
    assert (disk.look(url) is None) == url.startswith("s3:")  # A web server's 404 proves nothing.
    bucket.proxy.fault = lambda _: fault
    assert isinstance(disk.look(url), OSError)


def test_a_server_without_ranges_is_read_correctly(bucket):
    bucket.put("a.bin", DATA)
    bucket.proxy.ignores_ranges = True
    with disk.open_bytes(web.remember(bucket.signed("a.bin"))) as file:
        file.seek(2_000_000)
        assert file.read(100) == DATA[2_000_000:2_000_100]


def test_downloads_stay_within_their_budget_and_leave_nothing(bucket, scratch, monkeypatch):
    monkeypatch.setenv("VINDEX_DOWNLOAD_GB", "0.004")
    monkeypatch.setattr(downloads, "_PART_BYTES", 700_000)
    (abandoned := scratch / "vindex-downloads-of-a-killed-build").mkdir()
    for name in ("lock", "ready"):
        (abandoned / name).touch()
    first, second = (disk.look(bucket.put(name, DATA)) for name in "ab")
    with session(keep_copies=True) as running:
        running.downloads.start(first.path, first.status).result()
        assert running.downloads.start(second.path, second.status) is None
        running.downloads.release(first.path)
        running.downloads.start(second.path, second.status).result()
        assert sum(file.stat().st_size for file in scratch.glob("*/*")) <= 4_000_000
        with disk.open_bytes(second.path) as file:
            assert file.read() == DATA
        assert bucket.proxy.bytes_read() == 2 * len(DATA)
    assert (list(scratch.iterdir()), downloads.pins) == ([], {})


def test_in_an_outage_the_remaining_downloads_fail_without_being_tried(bucket, no_pauses):
    status = disk.look(bucket.put("a", b"x")).status
    bucket.proxy.fault = lambda _: refusal(503, "SlowDown")
    with session() as running:
        started = [running.downloads.start(f"{bucket.url}/{n}", status) for n in range(100)]
        assert all("overloaded" in str(download.exception()) for download in started)
    assert len(bucket.proxy.passed) < 30
