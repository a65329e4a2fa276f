"""Random histories of a library, held to a dictionary of what should be there."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import vindex
from tests.support import quick
from tests.support.forms import QUERIES

SUBJECTS = ("cat", "rocket", "coffee")
names = st.sampled_from(["a.mp4", "b.mp4", "c.mp4", "d.mp4"])
subjects = st.sampled_from(SUBJECTS)


def test_the_store_follows_the_model(shots, tmp_path):
    """The searches use a small model, and every build shares its decoders."""

    class History(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            self.root = Path(tempfile.mkdtemp(dir=tmp_path))
            shutil.copy(shots["bricks"], self.root)  # or it would seem unplugged
            self.library = quick.with_small_model(vindex.Library(self.root.with_suffix(".index")))
            self.library.build(self.root)
            self.model = {}  # name: subject

        def existing(self, data):
            return data.draw(st.sampled_from(sorted(self.model)))

        @rule(name=names, subject=subjects)
        def add_or_change(self, name, subject):
            shutil.copy(shots[subject], self.root / name)
            self.library.build(self.root)
            self.model[name] = subject

        @precondition(lambda self: self.model)
        @rule(data=st.data(), new=names)
        def rename(self, data, new):
            old = self.existing(data)
            if new not in self.model or self.model[new] != self.model[old]:
                (self.root / old).replace(self.root / new)
                assert self.library.build(self.root).seconds == 0
                self.model[new] = self.model.pop(old)

        @precondition(lambda self: self.model)
        @rule(data=st.data(), by_id=st.booleans())
        def remove(self, data, by_id):
            name = self.existing(data)
            (self.root / name).unlink()
            del self.model[name]
            if by_id:
                assert self.library.remove(self.library.asset(self.root / name).asset_id) == 1
            else:
                self.library.build(self.root)

        @rule()
        def reopen(self):
            old, self.library = self.library, vindex.Library(self.library.folder)
            self.library._models = old._models  # Loading them again would prove nothing.
            old.close()

        @invariant()
        def agrees(self):
            listed = [Path(asset.path).name for asset in self.library.assets()]
            assert listed == sorted([*self.model, "bricks.mp4"])
            for subject in SUBJECTS:
                found = [
                    Path(path).name
                    for hit in self.library.search(QUERIES[subject])
                    for path in (hit.path, *hit.other_paths)
                ]
                assert sorted(found) == sorted(
                    name for name, shown in self.model.items() if shown == subject
                )
            assert self.library.check() == []

        def teardown(self):
            self.library.close()

    with quick.one_extractor():
        run_state_machine_as_test(
            History, settings=settings(max_examples=4, stateful_step_count=14)
        )
