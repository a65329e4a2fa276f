import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.features import spans
from vindex import VindexError
from vindex.media.video import WINDOW
from vindex.models.grounder import weights
from vindex.models.grounder.reference import PLACING, RANKING, Reference
from vindex.models.grounder.runtime import DEFAULT_FOLDER
from vindex.models.vectors import unit
from vindex.training import recipe, run
from vindex.training.adapter import fit_correction
from vindex.training.simulate import Clip, Simulator


def test_fine_tuning_teaches_an_index_a_house_style_without_decoding(library, footage, tmp_path):
    """This archive's moments always include three seconds of run-up."""
    lines = []
    for number in range(24):
        footage.save(f"v{number}", ("bricks", 5 + number), ("cat", 5 + number % 5), ("rocket", 9))
        lines.append(
            {
                "query": "a cat",
                "video": f"v{number}",
                "spans": [[2 + number, 10 + number + number % 5]],
            }
        )
    library.import_features(footage.folder, fps=1)
    (tmp_path / "moments.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in lines if line["video"] != "v10")
    )
    assert spans(library.search("a cat", within="v10")) == [(15, 20)]

    settings = [
        f"data.annotations={tmp_path / 'moments.jsonl'}",
        f"data.index={library.folder}",
        "schedule.epochs=120",
        "schedule.learning_rate=2e-3",
    ]
    run.train(recipe.read("fine-tune", settings), tmp_path / "tuned", "cpu", print)
    assert library.import_features(footage.folder, fps=1, grounder=tmp_path / "tuned").indexed == 0
    (tmp_path / "tuned/model.safetensors").unlink()  # The index has its own copy.
    library.import_features(footage.folder, fps=1)
    assert spans(library.search("a cat", k=1, min_score=0, within="v10")) == [(12, 20)]
    library.import_features(footage.folder, fps=1, grounder="default")
    assert (spans(library.search("a cat", within="v10")), library.check()) == ([(15, 20)], [])


def simulator():
    random = np.random.default_rng(0)

    def near(centre, count, spread):
        return unit(centre + spread * unit(random.normal(size=(count, 32))))

    clips = [
        Clip(near(look, 14, 0.3), near(look, 3, 1)) for look in unit(random.normal(size=(30, 32)))
    ]
    frames, captions = (
        np.concatenate([vars(clip)[part] for clip in clips]) for part in ("frames", "captions")
    )
    return Simulator(clips, Reference.of_footage(frames, captions))


SIMULATOR = simulator()


@given(st.integers(0, 10**9))
def test_a_simulated_window_is_unit_frames_with_its_moments_inside(seed):
    window = SIMULATOR.window(np.random.default_rng(seed))
    assert np.allclose(np.linalg.norm(window.frames, axis=1), 1, atol=1e-4)
    assert all(0 <= first < stop <= len(window.frames) <= WINDOW for first, stop in window.moments)


def test_simulated_takes_do_not_favour_the_start():
    random = np.random.default_rng(0)
    middles = [
        first + stop
        for _ in range(1000)
        for _, first, stop in SIMULATOR.take(30, random).appearances
    ]
    assert abs(np.mean(middles) / 2 - 15) < 0.6


def test_the_correction_learns_how_captions_differ_and_leaves_placing_alone():
    random = np.random.default_rng(0)
    twist = np.eye(16) + random.normal(0, 0.3, (16, 16))
    clips = [
        Clip(*(unit(seen + random.normal(0, 0.1, (6, 16))) for seen in (look, look @ twist)))
        for look in unit(random.normal(size=(200, 16)))
    ]
    known, unseen = clips[:150], clips[150:]
    generic = np.stack([clip.captions[0] for clip in known])
    plain = Reference.of_footage(np.concatenate([clip.frames for clip in known]), generic)
    corrected = plain.corrected(fit_correction(known, plain, generic), generic)
    captions = np.stack([clip.captions[0] for clip in unseen])
    looks = np.stack([clip.frames[0] for clip in unseen]) - plain.mean
    before, after = (one.sentence_probes(captions) for one in (plain, corrected))
    right = [np.sum((p[:, RANKING] @ looks.T).argmax(1) == range(50)) for p in (before, after)]
    assert right[1] > right[0] + 5
    assert np.array_equal(before[:, PLACING], after[:, PLACING])


def test_a_grounder_with_a_damaged_reference_is_refused_and_changes_nothing(
    library, footage, tmp_path
):
    footage.save("v", ("bricks", 5), ("cat", 5))
    library.import_features(footage.folder, fps=1)
    own = shutil.copytree(DEFAULT_FOLDER, tmp_path / "own")
    model, notes = weights.load((own / "model.safetensors").read_bytes())
    weights.save(model, own / "model.safetensors", notes["ranker"], name="mine")
    (own / "reference.safetensors").write_bytes(b"cut short")
    with pytest.raises(VindexError, match="reference statistics"):
        library.import_features(footage.folder, fps=1, grounder=own)
    assert spans(library.search("a cat")) == [(5, 10)]
