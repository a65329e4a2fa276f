import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.features import spans
from vindex.grounder.reference import Reference, unit
from vindex.training import recipe, run
from vindex.training.simulate import Clip, Simulator
from vindex.video import WINDOW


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
