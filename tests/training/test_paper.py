"""Features, training, prediction and evaluation in the community's layout."""

import json

import numpy as np
import pytest

from tests.support.programs import SHARED_DATA, needs_shared_data, rows, vindex
from vindex import VindexError
from vindex.training import recipe, run
from vindex.training.evaluation import evaluate_files
from vindex.training.predict import write_predictions

NARROW = [
    "model.width=32",
    "model.heads=2",
    "model.feedforward=32",
    "model.depth=1",
    "model.input_dropout=0",
    "schedule.learning_rate=2e-3",
]


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture
def toy(tmp_path):
    """Each video shows three of four things, and each query names one."""
    random, things, lines = np.random.default_rng(0), np.eye(4), []
    for number in range(96):
        shown, lengths = random.permutation(4)[:3], random.integers(3, 9, 3)
        asked, edges = random.integers(3), 2 * np.cumsum([0, *lengths])
        np.savez(tmp_path / f"v{number}.npz", features=things[np.repeat(shown, lengths)])
        np.savez(tmp_path / f"qid{number}.npz", last_hidden_state=things[[shown[asked]] * 2])
        start, end = edges[asked : asked + 2].tolist()
        clips = list(range(start // 2, end // 2))
        lines.append(
            {
                "qid": number,
                "query": "it",
                "vid": f"v{number}",
                "duration": int(edges[-1]),
                "relevant_windows": [[start, end]],
            }
        )
        lines[-1] |= {"relevant_clip_ids": clips, "saliency_scores": [[4, 4, 4]] * len(clips)}
    data = [
        f"data.annotations={write(tmp_path / 'train.jsonl', lines[:80])}",
        f"data.video={tmp_path}",
        f"data.text={tmp_path}",
    ]
    write(tmp_path / "test.jsonl", lines[80:])
    return [
        *data,
        *NARROW,
        "model.video_dimension=6",
        "model.text_dimension=4",
        "schedule.batch=16",
    ]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_it_learns_to_ground_and_highlight_unseen_videos(toy, tmp_path, device):
    run.train(
        recipe.read("qvhighlights", [*toy, "schedule.epochs=120"]), tmp_path / "run", device, print
    )
    write_predictions(tmp_path / "run", tmp_path / "test.jsonl", tmp_path / "answers.jsonl", [])
    figures = evaluate_files(tmp_path / "answers.jsonl", tmp_path / "test.jsonl")
    assert figures["MR-full-R1@0.5"] > 70
    assert figures["HL-min-VeryGood-Hit1"] > 80


def test_an_interrupted_run_ends_with_the_same_weights(toy, tmp_path):
    def interrupt(message):
        if message.startswith("Epoch 2"):
            raise KeyboardInterrupt

    plan, said = recipe.read("charades-sta", [*toy, "schedule.epochs=4"]), []
    run.train(plan, tmp_path / "whole", "cpu", print)
    with pytest.raises(KeyboardInterrupt):
        run.train(plan, tmp_path / "broken", "cpu", interrupt)
    run.train(plan, tmp_path / "broken", "cpu", said.append)
    assert said[1].startswith("Epoch 3")
    assert (
        len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "broken")})
        == 1
    )
    with pytest.raises(VindexError, match="other settings"):
        run.train(recipe.read("activitynet-captions", toy), tmp_path / "whole", "cpu", print)


def test_a_run_is_not_resumed_on_other_labels_or_from_a_damaged_checkpoint(toy, tmp_path):
    plan = recipe.read("charades-sta", [*toy, "schedule.epochs=1"])
    run.train(plan, tmp_path / "run", "cpu", print)
    (tmp_path / "run/checkpoint.pt").write_bytes(b"cut short")
    with pytest.raises(VindexError, match="Delete it to start again"):
        run.train(plan, tmp_path / "run", "cpu", print)
    plan.labels.write_text(plan.labels.read_text().partition("\n")[2])
    with pytest.raises(VindexError, match=r"train\.jsonl has changed since the run"):
        run.train(plan, tmp_path / "run", "cpu", print)


def test_fine_tuning_refuses_a_shape_that_it_would_ignore():
    with pytest.raises(VindexError, match="keeps the shape"):
        recipe.read("fine-tune", ["model.slots=6"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"relevant_windows": [[9, 4]]}, "empty or outside"),
        ({"relevant_windows": []}, "no relevant_windows"),
        ({"duration": "long"}, "duration"),
        ({"qid": 0}, "used twice"),
        ({"vid": "absent"}, r"absent\.npz is missing"),
        ({"vid": "wide"}, "has 9 dimensions"),
        ({"vid": "qid1"}, "called features"),
    ],
)
def test_a_fault_is_reported_with_its_line_before_training(toy, tmp_path, change, cause):
    np.savez(tmp_path / "wide.npz", features=np.ones((5, 9)))
    lines = [json.loads(line) for line in (tmp_path / "train.jsonl").read_text().splitlines()]
    write(tmp_path / "train.jsonl", [*lines[:2], lines[2] | change])
    with pytest.raises(VindexError, match=rf"train\.jsonl, line 3: .*{cause}"):
        run.train(recipe.read("qvhighlights", toy), tmp_path / "run", "cpu", print)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "setting",
    ["model.slot=3", "model.fusion=best", "model.heads=7", "schedule.epochs=0", "slots=3"],
)
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(VindexError):
        recipe.read("qvhighlights", [setting])


def test_the_four_commands_chain_on_real_videos(root, tmp_path):
    truth = write(
        tmp_path / "truth.jsonl",
        [{"qid": 7, "query": "a cat", "vid": "cat", "duration": 2, "relevant_windows": [[0, 1]]}],
    )
    advice = vindex("features", root, truth, "-o", tmp_path / "features", "--clip-length", 1).stderr
    assert np.load(tmp_path / "features/video/cat.npz")["features"].shape == (2, 512)
    assert np.load(tmp_path / "features/text/qid7.npz")["last_hidden_state"].shape == (4, 512)
    settings = [
        word
        for setting in (*NARROW, f"data.annotations={truth}", "schedule.epochs=1")
        for word in ("--set", setting)
    ]
    vindex(
        "train",
        "charades-sta",
        "-o",
        tmp_path / "run",
        *advice.partition("Train with:")[2].split(),
        *settings,
    )
    vindex("predict", tmp_path / "run", truth, "-o", tmp_path / "answers.jsonl")
    other = write(tmp_path / "val.jsonl", [json.loads(truth.read_text()) | {"query": "a dog"}])
    refused = vindex("predict", tmp_path / "run", other, "-o", tmp_path / "val", status=1)
    assert "qid7.npz is of another query, 'a cat'" in refused.stderr
    [figures] = rows(vindex("eval", tmp_path / "answers.jsonl", truth, "--json"))
    assert "MR-full-mAP" in figures
    assert (
        "vindex predict" in vindex("build", root, "--grounder", tmp_path / "run", status=1).stderr
    )


def test_metrics_on_a_case_worked_out_by_hand(tmp_path):
    truth = {
        "qid": 1,
        "query": "q",
        "vid": "v",
        "duration": 8,
        "relevant_windows": [[0, 2], [4, 8]],
    }
    truth |= {"relevant_clip_ids": [0, 2], "saliency_scores": [[2], [4]]}
    answer = {
        "qid": 1,
        "pred_relevant_windows": [[4, 6.4, 0.9], [4, 8, 0.8], [0, 2, 0.7]],
        "pred_saliency_scores": [3, 2, 1, 0],
    }
    figures = evaluate_files(
        write(tmp_path / "answers", [answer]), write(tmp_path / "truth", [truth])
    )
    expected = {
        "MR-full-R1@0.5": 100,
        "MR-full-R1@0.7": 0,
        "MR-full-mAP@0.5": 83.33,
        "MR-full-mAP@0.75": 66.67,
    }
    expected |= {
        "HL-min-Fair-mAP": 83.33,
        "HL-min-Fair-Hit1": 100,
        "HL-min-Good-mAP": 33.33,
        "HL-min-Good-Hit1": 0,
    }
    assert expected.items() <= figures.items()


@needs_shared_data
def test_the_official_figures_are_reproduced():
    folder = SHARED_DATA / "qvhighlights"
    figures = evaluate_files(
        folder / "eatr_val_predictions.jsonl", folder / "highlight_val_release.jsonl"
    )
    assert figures == pytest.approx(
        json.loads((folder / "eatr_val_metrics.json").read_text())["brief"], abs=0.01
    )
