"""Builds from a bucket and from signed URLs. They count requests and bytes."""

import logging

import pytest

import vindex
from tests.support.buckets import CUT, refusal
from tests.support.programs import ffmpeg
from vindex.storage import web

pytestmark = pytest.mark.usefixtures("quick_builds")
SUBTITLES = b"1\n00:00:00,000 --> 00:00:00,300\nquarterly results\n"
KEYS = [
    "a b+c.mp4",
    "100%25 %.mp4",
    "../up.mp4",
    "x//y/./z.mp4",
    "東京/é?#.mp4",
    "x.mp4/in.mp4",
    "x.mp4",
]


def states(library):
    return {asset.path: asset.state for asset in library.assets()}


def ids(library):
    return {asset.path: asset.asset_id for asset in library.assets()}


def test_each_object_is_read_once_and_a_rebuild_only_lists(library, bucket, clips, scratch):
    videos = {f"shoot/{key}": clips.new() for key in KEYS}
    urls = [bucket.put(key, video) for key, video in videos.items()]
    bucket.put("shoot/a b+c.en.srt", SUBTITLES)
    for key in ("shoot/.hidden.mp4", "shoot/notes.txt", "shoot/empty/", "shoot2/other.mp4"):
        bucket.put(key, clips.new())
    report = library.build(f"{bucket.url}/shoot/")
    assert (report.failed, report.warnings) == ([], [])
    assert states(library) == dict.fromkeys(urls, "indexed")
    assert bucket.proxy.bytes_read() == sum(map(len, videos.values())) + len(SUBTITLES)
    assert [hit.path for hit in library.search(said="quarterly results")] == urls[:1]
    assert list(scratch.iterdir()) == []

    bucket.proxy.reset()
    bucket.proxy.page_size = 3
    assert library.build(f"{bucket.url}/shoot").unchanged == len(KEYS)
    assert [request.is_listing for request in bucket.proxy.passed] == [True] * 5

    assert library.asset(urls[2]).path == library.footage(urls[2]) == urls[2]
    assert [asset.path for asset in library.assets(folder=f"{bucket.url}/shoot/東京/")] == [urls[4]]
    assert f"{bucket.url}/shoot/東京" in [folder.path for folder in library.facets().folders]
    assert library.remove(f"{bucket.url}/shoot/x") == 1


def test_a_move_downloads_nothing_and_edits_and_deletions_are_followed(library, bucket, clips):
    for name in "abcd":
        bucket.put(f"{name}.mp4", clips.new())
    library.build(bucket.url)
    before = ids(library)
    bucket.copy("a.mp4", "moved/a.mp4")
    bucket.delete("a.mp4")
    bucket.put("b.mp4", edit := clips.new(longer=True))
    bucket.delete("c.mp4")
    bucket.proxy.reset()
    report = library.build(bucket.url)
    assert (report.moved, report.indexed, report.removed, report.unchanged) == (1, 1, 1, 1)
    assert ids(library)[f"{bucket.url}/moved/a.mp4"] == before[f"{bucket.url}/a.mp4"]
    assert ids(library)[f"{bucket.url}/b.mp4"] == before[f"{bucket.url}/b.mp4"]
    assert bucket.proxy.bytes_read() == len(edit)


def test_adding_one_object_does_not_list_a_large_folder(library, bucket, clips):
    for number in range(20):
        bucket.put(f"{number}.txt", b"")
    bucket.put("film.en.srt", SUBTITLES)
    bucket.proxy.page_size = 2
    library.add(url := bucket.put("film.mp4", clips.new()))
    assert [hit.path for hit in library.search(said="quarterly results")] == [url]
    assert sum(request.is_listing for request in bucket.proxy.passed) == 3


def test_footage_that_moves_from_a_disk_to_a_bucket_keeps_its_id(library, bucket, clips, tmp_path):
    (folder := tmp_path / "disk").mkdir()
    for name in ("stays.mp4", "goes.mp4"):
        (folder / name).write_bytes(clips.new())
    library.build(folder)
    asset_id = library.asset("goes.mp4").asset_id
    url = bucket.put("goes.mp4", folder / "goes.mp4")
    (folder / "goes.mp4").unlink()
    assert library.build([folder, bucket.url]).moved == 1
    assert library.asset(asset_id).path == url


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda _: refusal(503, "SlowDown"), "overloaded"),
        (lambda _: refusal(400, "ExpiredToken"), "ExpiredToken"),
        (lambda _: refusal(404, "NoSuchBucket"), "bucket does not exist"),
        (lambda _: (404, {}, b"<html>a gateway's page</html>"), "its store"),
        (lambda _: (200, {}, b"<html>a gateway's page</html>"), "listing was cut short"),
        (lambda request: CUT if "continuation-token" in request.path else None, "be reached"),
    ],
)
def test_a_store_that_fails_costs_no_asset(library, bucket, clips, no_pauses, fault, reason):
    urls = [bucket.put(f"{name}.mp4", clips.new()) for name in "abc"]
    library.build(bucket.url)
    before = ids(library)
    bucket.proxy.fault, bucket.proxy.page_size = fault, 2
    assert library.build(bucket.url).removed == 0
    assert states(library) == dict.fromkeys(urls, "offline")
    for asset in library.assets():
        assert reason in asset.reason
    bucket.proxy.reset()
    library.build(bucket.url)
    assert (states(library), ids(library)) == (dict.fromkeys(urls, "indexed"), before)
    assert bucket.proxy.bytes_read() == 0


def test_a_first_build_says_why_it_cannot_read_a_root(library, bucket, no_pauses):
    with pytest.raises(vindex.NotFoundError, match="There is nothing at"):
        library.build(f"{bucket.url}/misspelt")
    with pytest.raises(vindex.NotFoundError, match="bucket does not exist"):
        library.build(f"{bucket.url}-misspelt")
    bucket.proxy.fault = lambda _: refusal(403, "InvalidAccessKeyId")
    with pytest.raises(vindex.NotFoundError, match="InvalidAccessKeyId"):
        library.build(bucket.url)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Forty seconds with sound, of about 8 MB."""
    inputs = "-f lavfi -i color=gray:s=160x90:r=10:d=40,noise=alls=60:allf=t -f lavfi -i sine=d=40"
    options = "-c:v libx264 -preset ultrafast -g 10 -b:v 1600k -pix_fmt yuv420p"
    return ffmpeg(f"{inputs} {options}", tmp_path_factory.mktemp("film") / "film.mp4")


@pytest.mark.parametrize("gigabytes", ["1", "0"], ids=["copied", "too large to copy"])
def test_part_of_a_video_is_never_stored(library, bucket, film, monkeypatch, gigabytes):
    monkeypatch.setenv("VINDEX_DOWNLOAD_GB", gigabytes)
    url = bucket.put("film.ts", ffmpeg(f"-i {film} -c copy -t 12", film.with_name("film.ts")))
    proxy = bucket.proxy
    is_late = lambda: gigabytes == "1" or proxy.bytes_read() > 1_000_000  # noqa: E731
    proxy.fault = lambda request: CUT if is_late() and not request.is_listing else None
    assert "cut short" in library.build(bucket.url).failed[0].reason
    assert states(library) == {url: "failed"}
    proxy.reset()
    library.build(bucket.url)
    assert (states(library), round(library.asset(url).duration)) == ({url: "indexed"}, 12)
    size = film.with_name("film.ts").stat().st_size
    assert proxy.bytes_read() <= size * (1 if gigabytes == "1" else 2)


def test_thumbnails_previews_and_clips_read_only_their_ranges(library, bucket, film, tmp_path):
    asset = library.add(bucket.put("day 1/film.mp4", film)).asset_id
    results = []
    for work in (
        lambda: library.thumbnail(asset, 20),
        lambda: b"".join(library.preview(asset, 30, 32)),
        lambda: library.export([(asset, 10, 12)], tmp_path / "clips"),
    ):
        bucket.proxy.reset()
        results.append(work())
        assert 0 < bucket.proxy.bytes_read() < film.stat().st_size / 5
    assert results[0] == library.thumbnail(library.add(film).asset_id, 20)
    assert b"moof" in results[1]
    assert len(list((tmp_path / "clips").glob("*film*.mp4"))) == 1

    timeline = tmp_path / "cut.xml"
    assert "--map-path" in library.export([(asset, 1, 2)], timeline).warnings[0].reason
    library.export([(asset, 1, 2)], timeline, map_path={bucket.url: "/Volumes/M"})
    assert "/Volumes/M/day%201/film.mp4" in timeline.read_text()


def test_an_archived_object_is_offline_until_it_is_back(library, bucket, clips):
    cold, warm = (bucket.put(f"{name}.mp4", clips.new()) for name in ("cold", "warm"))
    library.build(bucket.url)
    bucket.copy("cold.mp4", "cold.mp4", StorageClass="GLACIER")
    never_read = bucket.put("deep.mp4", clips.new(), StorageClass="DEEP_ARCHIVE")
    bucket.proxy.reset()
    for _ in range(2):
        report = library.build(bucket.url)
        assert (report.offline, report.failed, bucket.proxy.bytes_read()) == (2, [], 0)
        assert states(library) == {cold: "offline", never_read: "offline", warm: "indexed"}
        assert all("archive tier" in asset.reason for asset in library.assets("offline"))
    with pytest.raises(vindex.NotFoundError, match="archive tier"):
        library.thumbnail(cold, 0)
    with pytest.raises(vindex.UnreadableError, match="archive tier"):
        library.add(never_read)
    bucket.client.restore_object(Bucket=bucket.name, Key="cold.mp4", RestoreRequest={"Days": 1})
    library.build(bucket.url)
    assert states(library)[cold] == "indexed"
    bucket.delete("deep.mp4")
    assert library.build(bucket.url).removed == 1


def test_objects_that_were_archived_from_the_start_keep_their_ids_once_restored(
    library, bucket, clips
):
    keys = ["a.mp4", "b.mp4", "c.mp4"]
    urls = [bucket.put(key, clips.new(), StorageClass="GLACIER") for key in keys]
    planned = library.build(bucket.url, dry_run=True).changes
    assert planned == [vindex.Change("offline", url) for url in urls]
    assert library.build(bucket.url).changes == planned
    before = ids(library)
    for url in urls[:2]:
        library.update(url, metadata={"year": 1999})
    for key in keys:
        bucket.client.restore_object(Bucket=bucket.name, Key=key, RestoreRequest={"Days": 1})
    report = library.build(bucket.url)
    assert (report.indexed, report.warnings) == (3, [])
    assert (states(library), ids(library)) == (dict.fromkeys(urls, "indexed"), before)
    assert [asset.reason for asset in library.assets(where={"year": 1999})] == [None, None]


def test_a_signature_is_never_kept_and_a_fresh_one_is_the_same_asset(
    library, bucket, clips, caplog
):
    caplog.set_level(logging.INFO)
    bucket.put("a b.mp4", clips.new())
    bucket.put("broken.mp4", b"no video")
    secrets = [bucket.signed(key) for key in ("a b.mp4", "broken.mp4", "absent.mp4")]
    asset = library.add(secrets[0], master=secrets[0].replace("//", "//me:X-Amz-password@"))
    assert asset.path == asset.proxy_path == f"{bucket.proxy.url}/{bucket.name}/a%20b.mp4"
    assert library.thumbnail(asset.asset_id, 0)
    report = library.add_many([{"path": url} for url in secrets[1:]] * 2)
    assert len(report.failed) == 4

    web.signed.clear()  # as in another process
    with pytest.raises(vindex.NotFoundError, match="fresh signature"):
        library.thumbnail(asset.asset_id, 0)
    bucket.proxy.reset()
    fresh = bucket.signed("a b.mp4", seconds=60)
    assert library.add(fresh).asset_id == library.asset(fresh).asset_id == asset.asset_id
    assert bucket.proxy.bytes_read() <= 2

    stored = b"".join(file.read_bytes() for file in library.folder.rglob("*") if file.is_file())
    shown = f"{report} {library.assets()} {caplog.text}".encode()
    assert not any(secret in stored + shown for secret in (b"X-Amz-", b"made-up"))


def test_a_redirect_is_followed_only_inside_the_roots(library, bucket, clips):
    bucket.put("a.mp4", clips.new())
    front = f"{bucket.proxy.url}/front"
    moved = 302, {"Location": bucket.signed("a.mp4")}, b""
    bucket.proxy.fault = lambda request: moved if request.path.startswith("/front") else None
    with pytest.raises(vindex.NotFoundError, match="redirects out"):
        library.add(f"{front}/a.mp4", confine=[front])
    assert {request.path for request in bucket.proxy.passed} == {"/front/a.mp4"}
    asset = library.add(f"{front}/a.mp4")
    assert asset.path == f"{front}/a.mp4"
    assert library.thumbnail(asset.asset_id, 0)
