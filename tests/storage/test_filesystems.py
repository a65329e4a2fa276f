"""The stores that fsspec reads, tested through SFTP, since that needs no cloud."""

import random

import pytest

import vindex
from vindex.storage import filesystems
from vindex.system import disk

asyncssh = pytest.importorskip("asyncssh")
fsspec = pytest.importorskip("fsspec")
DATA = random.Random(0).randbytes(1_000_000)
SUBTITLES = b"1\n00:00:00,000 --> 00:00:00,300\nquarterly results\n"


@pytest.fixture
def server(sftp_server):
    sftp_server.reset()
    filesystems._connect.cache_clear()
    return sftp_server


@pytest.fixture
def folder(server, tmp_path):
    (made := server.files / tmp_path.name).mkdir()
    return made


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def states(library):
    return {asset.path: asset.state for asset in library.assets()}


def test_each_file_is_read_once_and_changes_are_followed(
    library, server, folder, clips, quick_builds
):
    names = ["a b+c.mp4", "100%25 [1]*.mp4", "東京/é?#.mp4", "x::file:/etc/y.mp4"]
    files = [put(folder / name, clips.new()) for name in names]
    put(folder / "a b+c.en.srt", SUBTITLES)
    report = library.build(root := server.url(folder))
    assert (report.failed, report.warnings) == ([], [])
    assert states(library) == dict.fromkeys(map(server.url, files), "indexed")
    assert server.bytes_read == sum(file.stat().st_size for file in files) + len(SUBTITLES)
    assert [hit.path for hit in library.search(said="quarterly")] == [server.url(files[0])]
    assert library.thumbnail(server.url(files[2]), 0)

    server.reset()
    assert (library.build(root).unchanged, server.bytes_read) == (4, 0)

    asset_id = library.asset(server.url(files[1])).asset_id
    moved = files[1].rename(folder / "東京/moved.mp4")
    put(files[2], clips.new(longer=True))
    files[3].unlink()
    report = library.build(root)
    assert (report.moved, report.indexed, report.removed, report.unchanged) == (1, 1, 1, 1)
    assert library.asset(asset_id).path == server.url(moved)
    stored = b"".join(file.read_bytes() for file in library.folder.rglob("*") if file.is_file())
    assert server.settings["password"].encode() not in stored


def test_a_server_that_fails_costs_no_asset(library, server, folder, clips, quick_builds):
    top, *inner = (put(folder / name, clips.new()) for name in ("a.mp4", "in/b.mp4", "in/c.mp4"))
    library.build(root := server.url(folder))
    before = library.assets()

    def refuse(operation, path):
        if path.endswith("c.mp4"):
            raise asyncssh.SFTPFailure("the disk is failing")

    def hang_up(operation, path):
        if path.endswith("c.mp4"):
            server.hang_up()

    for server.fault in (refuse, hang_up):  # Either one strikes halfway through a listing.
        assert library.build(root).removed == 0
        offline = dict.fromkeys(map(server.url, inner), "offline")
        assert states(library) == {server.url(top): "indexed"} | offline

    server.is_down = True
    server.hang_up()
    assert library.build(root).offline == 3
    assert all("cannot be reached" in asset.reason for asset in library.assets())
    server.reset()
    library.build(root)
    assert (library.assets(), server.bytes_read) == (before, 0)


def test_a_read_fetches_only_its_ranges_and_outlives_its_connection(server, folder):
    with disk.open_bytes(server.url(put(folder / "a.bin", DATA))) as file:
        for start in (600_000, 65_530, len(DATA) - 5):
            file.seek(start)
            assert file.read(100) == DATA[start : start + 100]
            server.hang_up()
    assert server.bytes_read < 300_000


def test_two_versions_are_never_mixed(server, folder):
    url = server.url(put(folder / "a.bin", DATA))
    with pytest.raises(OSError, match="changed"), disk.open_bytes(url) as file:
        file.read(10)
        put(folder / "a.bin", DATA[::-1] + b"more")
        file.read()


def test_no_link_is_followed(server, folder):
    put(folder / "private/a.mp4", DATA)
    put(folder / "root/b.mp4", DATA)
    (folder / "root/file.mp4").symlink_to("../private/a.mp4")
    (folder / "root/folder").symlink_to("../private")
    root = server.url(folder / "root")
    assert [entry.name for entry in disk.entries(root)] == ["b.mp4"]
    for path in ("file.mp4", "folder/a.mp4", "../private/a.mp4"):
        with pytest.raises(PermissionError, match="symbolic link"):
            disk.open_bytes(f"{root}/{path}")
    with pytest.raises(PermissionError, match="symbolic link"):
        disk.entries(f"{root}/folder")
    assert server.bytes_read == 0


@pytest.mark.parametrize(
    ("setting", "reason"), [("known_hosts", "known_hosts"), ("password", "key or password")]
)
def test_a_login_that_fails_says_why(server, folder, tmp_path, monkeypatch, setting, reason):
    monkeypatch.setenv("HOME", str(tmp_path))  # It has no ~/.ssh/known_hosts.
    settings = {name: value for name, value in server.settings.items() if name != setting}
    monkeypatch.setitem(fsspec.config.conf, "sftp", settings)
    with pytest.raises(vindex.NotFoundError, match=reason):
        vindex.Library(tmp_path / "index").build(server.url(folder))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(filesystems.SCHEMES, "gs", ("not_installed", "GCSFileSystem"))
    assert "vindex-video[gs]" in disk.look("gs://bucket/a.mp4").strerror
