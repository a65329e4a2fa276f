import pytest

from vindex import VindexError
from vindex.export import paths
from vindex.storage import urls
from vindex.system import arguments

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("S3://bucket/a b+%20/../é?#.mp4", "s3://bucket/a b+%20/../é?#.mp4"),
        ("s3://bucket/shoot/", "s3://bucket/shoot"),
        ("GS://bucket/a b%20?v=1#.mp4", "gs://bucket/a b%20?v=1#.mp4"),
        ("sftp://me@nas:2222/shoot/", "sftp://me@nas:2222/shoot"),
        ("HTTPS://me:pw@Host:443/a b.mp4#t=3", "https://host/a%20b.mp4"),
        ("https://h/a.mp4?X-Amz-Signature=1&versionId=7&x-id=Get", "https://h/a.mp4?versionId=7"),
        ("https://h/a.mp4?Expires=1&Signature=2&Key-Pair-Id=3&Policy=4", "https://h/a.mp4"),
        ("https://h/a.mp4?sv=1&sp=r&se=2&sr=b&skoid=3&sig=4", "https://h/a.mp4"),
        ("https://h/get?access_token=1&id=5", "https://h/get?id=5"),
        ("/a/b.mp4?token=1", "/a/b.mp4?token=1"),
    ],
)
def test_a_url_is_stored_in_one_spelling_without_secrets(given, stored):
    assert urls.public(given) == stored == urls.public(stored)


def test_an_unknown_parameter_is_not_shown_and_still_tells_objects_apart():
    first, second = (urls.public(f"https://h/get?q=hidden{number}") for number in (1, 2))
    assert first != second
    assert "hidden" not in first
    assert urls.public(first) == first == urls.public("https://h/get?token=2&q=hidden1")


@pytest.mark.parametrize(
    "url",
    [
        "s3://id:hidden@bucket/a",
        "https://me:hidden@",
        "s3://",
        "sftp://me:hidden@nas/a",
        "sftp://me:hidden/1@nas/a",
        "az://container/a.mp4?sv=1&sig=hidden",
        "gs://bucket/a.mp4?X-Goog-Signature=hidden",
    ],
)
def test_an_invalid_url_is_refused_without_being_quoted(url):
    with pytest.raises(VindexError) as raised:
        urls.public(url)
    assert "hidden" not in str(raised.value) + urls.shown(url)


@pytest.mark.parametrize(
    "start", ["file://", "memory://", "ftp://", "simplecache::sftp://", "zip://a.mp4::s3://"]
)
def test_any_other_kind_of_url_is_refused_without_being_quoted(start):
    with pytest.raises(VindexError, match="but not") as raised:
        arguments.footage(url := f"{start}me:hidden@nas/a.mp4")
    assert "hidden" not in str(raised.value) + urls.shown(url)


@pytest.mark.parametrize(
    ("url", "root", "is_inside"),
    [
        ("s3://b/shoot/a..b.mp4", "s3://b/shoot", True),
        ("s3://b/shoot", "s3://b/shoot", True),
        ("s3://b/shoot2/a.mp4", "s3://b/shoot", False),
        ("s3://b2/a.mp4", "s3://b", False),
        ("s3://b/shoot/../a.mp4", "s3://b/shoot", False),
        ("az://c/shoot/.\t./a.mp4", "az://c/shoot", False),
        ("az://c/shoot/..#", "az://c/shoot", False),
        ("gs://b/shoot/a.mp4", "s3://b/shoot", False),
        ("sftp://root@nas/shoot/a.mp4", "sftp://nas/shoot", False),
        ("sftp://nas@elsewhere/a.mp4", "sftp://nas", False),
        ("https://h/in/a.mp4?token=..", "https://h/in/", True),
        ("https://h/in/../a.mp4", "https://h/in", False),
        ("https://h/in/%2e%2e%2fa.mp4", "https://h/in", False),
        ("https://h.example/a.mp4", "https://h", False),
        ("https://h@elsewhere/a.mp4", "https://h", False),
    ],
)
def test_only_what_lies_in_a_root_is_under_it(url, root, is_inside):
    assert urls.is_under(urls.public(url), root) == is_inside


@pytest.mark.parametrize(
    ("path", "mapping", "link"),
    [
        ("s3://b/p/a %20.mp4", {"s3://b/p/": "/Volumes/M"}, "file:///Volumes/M/a%20%2520.mp4"),
        ("https://h/p/a%20b.mp4?id=1", {"https://h": "M:"}, "file:///M:/p/a%20b.mp4"),
        ("/m/a b.mp4", {"/m": "https://h/p"}, "https://h/p/a%20b.mp4"),
        ("sftp://me@nas/p/a%20#.mp4", {"sftp://me@nas/p": "/M"}, "file:///M/a%2520%23.mp4"),
        ("s3://b/a b.mp4", {"s3://b2": "/m"}, "s3://b/a%20b.mp4"),
    ],
)
def test_a_timeline_maps_urls_as_it_maps_paths(path, mapping, link):
    assert paths.url(paths.mapped(path, mapping)) == link
