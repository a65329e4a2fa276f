import os

import pytest
import xxhash

from vindex.system import sameness, stamps


def indexed(path):
    return str(path), stamps.stamp_of(str(path), path.stat()), xxhash.xxh3_128_hexdigest(b"take 1")


@pytest.mark.parametrize(
    ("now", "date", "expected"),
    [(b"take 1", 2, True), (b"take 2", 2, False), (b"take 2", 1, False), (b"take 10", 1, False)],
)
def test_a_file_is_its_bytes_whatever_its_size_and_date_say(tmp_path, now, date, expected):
    (path := tmp_path / "a.mov").write_bytes(b"take 1")
    os.utime(path, (0, 1))
    name, stamp, digest = indexed(path)
    path.write_bytes(now)
    os.utime(path, (0, date))
    earlier = f"{stamps.size_and_date(stamp)} 0"  # A coarse clock may not have ticked since.
    assert sameness.is_unchanged(name, earlier, digest) == expected


def test_a_huge_file_is_not_read_for_a_new_owner_or_after_a_callers_word(tmp_path):
    with (path := tmp_path / "a.mov").open("wb") as file:
        file.truncate(2**28 + 1)
    name, stamp, other_digest = indexed(path)
    assert sameness.is_unchanged(name, f"{stamps.size_and_date(stamp)} 0", other_digest)
    assert sameness.is_unchanged(name, str(2**28 + 1), other_digest)
    assert not sameness.is_unchanged(name, f"{2**28 + 1} 1 1", other_digest)
