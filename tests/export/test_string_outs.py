"""Hits cut to length, joined in one file, and drawn on a sheet."""

import csv
import dataclasses
import io
from fractions import Fraction
from unittest import mock

import av
import numpy as np
import pytest
from PIL import Image

import vindex
from tests.support import numbered
from tests.support.programs import ffmpeg
from tests.support.quick import with_small_model
from vindex import Moment
from vindex.store.vectors import frames


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Silent videos of numbered frames at 25 and 50 a second, and a tall white one with a tone."""
    folder = tmp_path_factory.mktemp("mixed")
    (footage := folder / "footage").mkdir()
    numbered.write(footage / "pal.mp4", numbered.steady(249, 25))
    numbered.write(footage / "fast.mp4", numbered.steady(200, 50))
    tall = "-f lavfi -i color=white:s=60x120:r=12:d=3 -f lavfi -i sine=d=3 -pix_fmt yuv420p"
    ffmpeg(tall, footage / "tall.mp4")
    with vindex.Library(folder / "index") as library:
        with_small_model(library).build(footage)
        library.paths = {path.stem: str(path) for path in footage.iterdir()}
        yield library


def spoken(library, name, start, end, peak):
    """A hit in speech, whose ends an export does not move."""
    asset_id = library.asset(library.paths[name]).asset_id
    return Moment(asset_id, None, start, end, 0.9, said="words", peak=peak)


def exported(library, moments, folder, **options):
    [table] = library.export(moments, folder / "table.csv", **options)
    rows = csv.DictReader(io.StringIO(table.read_text(encoding="utf-8-sig")))
    return [(float(row["start"]), float(row["end"])) for row in rows]


def test_a_reel_joins_sizes_and_rates_frame_by_frame_with_sound_in_step(mixed, tmp_path):
    pal, fast, tall = (mixed.paths[name] for name in ("pal", "fast", "tall"))
    spans = [(pal, 2, 3), (tall, 0, 1), (fast, 1, 2), (pal, 0, 0.4)]
    [reel] = mixed.export(spans, tmp_path / "reel.mp4")
    numbers = [number for _, number in numbered.read(str(reel))]
    assert numbers[:25] == list(range(50, 75))
    assert numbers[50:] == [*range(50, 100, 2), *range(10)]
    with av.open(str(reel)) as video:
        assert video.streams.video[0].average_rate == Fraction(25)
        boxed = list(video.decode(video=0))[30].to_ndarray(format="gray")
    assert boxed.shape == (numbered.HEIGHT, numbered.WIDTH)
    assert np.flatnonzero(boxed[50] > 128)[[0, -1]].tolist() == [68, 123]
    with av.open(str(reel)) as video:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in video.decode(audio=0)])
    heard = np.flatnonzero(np.abs(sound) > 0.03) / 48_000
    assert (heard[0], heard[-1], len(sound) / 48_000) == pytest.approx((1, 2, 3.4), abs=0.04)


def test_a_reel_never_replaces_indexed_footage(mixed):
    with pytest.raises(vindex.VindexError, match="is footage in the index"):
        mixed.restricted(within=mixed.paths["pal"]).export(
            [(mixed.paths["pal"], 0, 1)], mixed.paths["tall"]
        )


def test_clips_are_cut_around_their_peaks_until_the_running_time_is_full(mixed, tmp_path):
    hits = [spoken(mixed, "pal", 1, 9, peak) for peak in (5, 1.2, 8.9, 4, 6)]
    assert exported(mixed, hits, tmp_path, clip_seconds=2, total_seconds=7.2) == [
        *((4, 6), (1, 3), (7, 9)),
        (3.4, 4.6),
    ]
    assert exported(mixed, hits[:1], tmp_path, clip_seconds=2, handles=1) == [(3, 7)]
    assert exported(mixed, [hits[1].to_dict()], tmp_path, clip_seconds=2) == [(1, 3)]
    unknown = dataclasses.replace(hits[1], peak=None)
    assert exported(mixed, [unknown], tmp_path, clip_seconds=2) == [(4, 6)]
    with pytest.raises(vindex.VindexError, match="clip_seconds must be a number"):
        mixed.export(hits, tmp_path / "none.csv", clip_seconds=0)


def test_a_time_is_taken_back_as_it_was_printed(mixed, tmp_path):
    written = f"{mixed.paths['pal']}@0:08.5-0:10.0"  # It lasts 9.96 s.
    assert exported(mixed, [written], tmp_path) == [(8.5, 9.96)]
    assert mixed.thumbnail(mixed.paths["pal"], 10.0) == mixed.thumbnail(mixed.paths["pal"], 9.95)
    with pytest.raises(vindex.VindexError, match=r"end must be a number from 0 to 9\.96"):
        mixed.export([(mixed.paths["pal"], 8, 10.1)], tmp_path / "none.csv")


def test_a_sheet_shows_each_hit_at_its_peak_or_at_even_steps(mixed):
    def numbers(jpeg, lefts):
        row = np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"))[110]
        return [numbered.number_in(row[left + 6 : left + 314]) for left in lefts]

    hits = [spoken(mixed, "pal", 0, 8, 3), spoken(mixed, "fast", 0, 4, 3)]
    assert numbers(mixed.contact_sheet(hits), (6, 338)) == [75, 150]
    assert numbers(mixed.contact_sheet(hits[0], frames=2), (6, 332)) == [50, 150]
    with pytest.raises(vindex.NotFoundError):
        mixed.restricted(within=mixed.paths["pal"]).contact_sheet(hits)
    with pytest.raises(vindex.VindexError, match="limit is 300"):
        mixed.contact_sheet(hits * 200)


def test_many_hits_read_their_videos_cuts_once_and_decode_each_span_once(mixed, tmp_path):
    asset_id = mixed.asset(mixed.paths["pal"]).asset_id
    hits = [Moment(asset_id, None, 1.01 + number % 2, 4.01, 0.9) for number in range(200)]
    with (
        mock.patch.object(frames, "shot_edges", wraps=frames.shot_edges) as reads,
        mock.patch.object(mixed._workers, "call", wraps=mixed._workers.call) as decodes,
    ):
        assert exported(mixed, hits, tmp_path) == [(1, 4), (2, 4)] * 100
    assert (reads.call_count, decodes.call_count) == (1, 2)
