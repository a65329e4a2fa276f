import dataclasses
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import released
from tests.support.features import spans
from tests.support.forms import QUERIES
from vindex import VindexError
from vindex.eatr.model import EaTR
from vindex.models.backbone import CLIP_MODEL
from vindex.models.grounder import WINDOW_FRAMES, weights
from vindex.models.grounder.files import DEFAULT_FOLDER, read_weights
from vindex.models.reference import Reference, Texts, vocabulary
from vindex.training import clips, recipe, run
from vindex.training.simulate import Asked, Simulator
from vindex.training.timelines import Clip
from vindex.vectors.floats import unit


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


def simulator(indexed):
    random = np.random.default_rng(0)

    def near(centre, count, spread):
        return unit(centre + spread * unit(random.normal(size=(count, 32))))

    looks = unit(random.normal(size=(30, 32)))
    clips = [
        Clip(at, near(look, 14, 0.3), random.random(14) < 0.1) for at, look in enumerate(looks)
    ]
    texts = Texts(np.concatenate([near(look, 2, 1) for look in looks]), np.arange(60) % 2)
    frames = np.concatenate([clip.frames for clip in clips])
    reference = Reference.of_footage([frames], texts.vectors, looks[:1], looks[:1])
    asked = [
        Asked(query, frozenset([at // 2])) for at, query in enumerate(reference.queries(texts))
    ]
    return Simulator(clips, asked, reference, indexed)


SIMULATORS = [simulator(indexed) for indexed in (True, False)]


@given(st.sampled_from(SIMULATORS), st.integers(0, 10**9))
def test_a_simulated_window_holds_its_moments_apart(simulator, seed):
    window = simulator.window(np.random.default_rng(seed))
    assert len(window.cuts) == len(window.evidence) == len(window.distances) <= WINDOW_FRAMES
    assert np.isfinite(window.evidence).all()
    edges = [edge for moment in sorted(window.moments) for edge in moment]
    assert edges == sorted(edges)
    assert all(0 <= first < stop <= len(window.cuts) for first, stop in window.moments)


def test_simulated_takes_do_not_favour_the_start():
    random = np.random.default_rng(0)
    takes = (SIMULATORS[1].timeline("take", 30, random) for _ in range(1000))
    middles = [first + stop for take in takes for _, first, stop in take.appearances]
    assert abs(np.mean(middles) / 2 - 15) < 0.6


def test_the_default_recipe_makes_a_grounder_that_keeps_its_backbone_and_reference(
    library, footage, tmp_path, monkeypatch
):
    monkeypatch.setattr(clips, "vocabulary", lambda: vocabulary()[::12])
    lines = []
    for number, name in enumerate(sorted(QUERIES) * 4):
        footage.save(str(number), (name, 9 + number))
        captions = [f"a view of {QUERIES[name]} from close by", name]
        lines.append(json.dumps({"video": number, "captions": captions}) + "\n")
    (tmp_path / "captions.jsonl").write_text("".join(lines))
    settings = [f"data.clips={tmp_path}", "data.windows=256", "schedule.epochs=2"]
    run.train(recipe.read("default", settings), tmp_path / "own", "cpu", print)

    [file] = (tmp_path / "own").glob("reference-*")
    fitted = Reference.from_bytes(file.read_bytes()).calibration
    assert fitted.gain > 0
    library.build(tmp_path / "captions.jsonl", grounder=tmp_path / "own")
    assert library.status().model == CLIP_MODEL
    library.import_features(footage.folder, fps=1)
    own = library.search("a view of a cat from close by", k=24)
    assert {int(hit.asset_id) % 6 for hit in own} == {sorted(QUERIES).index("cat")}
    library.import_features(footage.folder, fps=1, grounder="default")
    assert library.search("a view of a cat from close by")[0].score != own[0].score


def test_weights_that_were_trained_on_fewer_cues_still_ground(library, footage, tmp_path):
    footage.save("v", ("bricks", 9), ("cat", 7), ("rocket", 9))
    library.import_features(
        footage.folder, fps=1, grounder=released.FOLDER / "grounder.safetensors"
    )
    assert spans(library.search("a cat")) == [(9, 16)]


def test_a_grounder_without_event_reasoning_indexes_and_grounds(library, footage, tmp_path):
    shipped, notes = weights.load(read_weights(DEFAULT_FOLDER))
    ablated = EaTR(dataclasses.replace(shipped.config, event_reasoning="none"))
    assert not ablated.load_state_dict(shipped.state_dict(), strict=False).missing_keys
    weights.save(ablated, tmp_path / "ablated.safetensors", backbone=notes["backbone"])
    footage.save("v", ("bricks", 9), ("cat", 7), ("rocket", 60))
    library.import_features(
        footage.folder, fps=1, model=CLIP_MODEL, grounder=tmp_path / "ablated.safetensors"
    )
    assert {9, 16} <= {event.start for event in library.events("v")}
    assert spans(library.search("a cat")) == [(9, 16)]


def test_a_grounder_with_a_damaged_reference_is_refused_and_changes_nothing(
    library, footage, tmp_path
):
    footage.save("v", ("bricks", 5), ("cat", 5))
    library.import_features(footage.folder, fps=1)
    own = shutil.copytree(DEFAULT_FOLDER, tmp_path / "own")
    for file in own.glob("reference-*"):
        file.write_bytes(b"cut short")
    with pytest.raises(VindexError, match="reference statistics"):
        library.import_features(footage.folder, fps=1, grounder=own)
    assert spans(library.search("a cat")) == [(5, 10)]
