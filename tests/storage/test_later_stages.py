"""Objects in the stages that start processes of their own: text, upgrades and clusters."""

import contextlib

from tests.indexer.embed.test_cluster import Cluster
from tests.indexer.text.test_ocr import talk  # noqa: F401
from tests.support.programs import ffmpeg
from vindex.media.container.source import Source


def test_text_is_read_from_the_same_download(library, bucket, talk, tmp_path):  # noqa: F811
    slide = ffmpeg(f"-i {talk} -t 1", tmp_path / "slide.mp4")
    url = bucket.put("slide.mp4", slide)
    assert library.build(bucket.url, text=True).read == 1
    assert [hit.path for hit in library.search(shown="quarterly results")] == [url]
    assert bucket.proxy.bytes_read() == slide.stat().st_size


def test_an_upgrade_reads_each_object_once(library, bucket, clips, tmp_path):
    bucket.put("a.mp4", video := clips.new())
    library.build(bucket.url)
    bucket.proxy.reset()
    assert library.upgrade().indexed == 1
    assert bucket.proxy.bytes_read() == len(video)


def test_cluster_workers_read_objects_and_signed_urls_themselves(library, bucket, clips, tmp_path):
    urls = [bucket.put("a.mp4", clips.new()), bucket.signed("b.mp4")]
    bucket.put("b.mp4", clips.new())
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        cluster.add_workers(1)
        report = library.build(urls, scheduler=cluster.address)
    assert (report.indexed, report.failed) == (2, [])


def test_a_p2_cards_sound_is_found_in_a_bucket(bucket, tmp_path):
    picture = ffmpeg("-f lavfi -i color=s=64x64:r=25:d=0.2", tmp_path / "v.mxf")
    sound = ffmpeg("-f lavfi -i sine=r=48000:d=0.2 -f mxf_opatom", tmp_path / "a.mxf")
    for channel in "01":
        bucket.put(f"CONTENTS/AUDIO/0001AB0{channel}.MXF", sound)
    with Source(bucket.put("CONTENTS/VIDEO/0001AB.MXF", picture)) as source:
        assert len(source.sound) == 2
