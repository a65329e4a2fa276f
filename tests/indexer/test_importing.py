import numpy as np
import pytest

from tests.support.features import spans

GOOD = np.random.default_rng(0).normal(size=(4, 512)).astype(np.float32)


def with_value(row, value):
    changed = GOOD.copy()
    changed[row] = value
    return changed


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (with_value(2, np.nan), "row 2 holds NaN"),
        (with_value(3, np.inf), "row 3 holds NaN or infinity"),
        (with_value(1, 0), "row 1 holds only zeros"),
        (GOOD.T, "(512, 4)"),
        (GOOD[0], "(512,)"),
        (GOOD[:0], "(0, 512)"),
        (GOOD.astype(str), "not real numbers"),
        (GOOD.astype(object), "not a NumPy array of numbers"),
    ],
)
def test_bad_features_are_refused_by_name_and_replace_nothing(library, tmp_path, array, reason):
    np.save(tmp_path / "kept.npy", GOOD)
    library.import_features(tmp_path, fps=1)
    for name in ("kept", "new"):
        np.save(tmp_path / f"{name}.npy", array)
    failed = library.import_features(tmp_path, fps=1).failed
    assert [problem.path for problem in failed] == [
        str(tmp_path / "kept.npy"),
        str(tmp_path / "new.npy"),
    ]
    assert reason in failed[0].reason
    assert [(asset.asset_id, asset.state) for asset in library.assets()] == [
        ("kept", "indexed"),
        ("new", "failed"),
    ]


@pytest.mark.parametrize("fps", [0.5, 1, 3])
def test_any_frame_rate_gives_the_same_times(library, footage, fps):
    footage.save(
        "film",
        *[
            (name, round(seconds * fps))
            for name, seconds in (("bricks", 10), ("cat", 6), ("rocket", 8))
        ],
    )
    assert library.import_features(footage.folder, fps).seconds == 24
    assert spans(library.search("a cat")) == [(10, 16)]
    assert library.import_features(footage.folder, fps).unchanged == 1
