"""Random histories of two real folders, held to a model that knows which file is which.

`test_plan` runs thousands of histories through the planning. These few show that what is observed
and recorded around it is right too.
"""

import itertools
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

import vindex
from tests.support import quick

picks = st.integers(0, 11)
orders = st.sampled_from(["together", "forwards", "backwards"])


@dataclass(eq=False)
class Asset:
    video: bytes
    path: Path | None  # None if its file is gone
    metadata: dict
    written: int = 0  # when its file got its bytes


class Drives(RuleBasedStateMachine):
    """Each drive keeps one file that no rule touches, so all vanish only when it is unplugged."""

    def __init__(self, folder, clips):
        super().__init__()
        top, self.clips = Path(tempfile.mkdtemp(dir=folder)), clips
        self.library = quick.with_small_model(vindex.Library(top / "index"))
        self.roots, self.unplugged = [top / "one", top / "two"], set()
        self.assets, self.deleted, self.names = {}, [], itertools.count()
        self.clock, self.written = itertools.count(1), {}
        for root in self.roots:
            for name in ("keeper.mp4", "a.mp4"):
                self.write(root / name, clips.new())
        self.build()

    def teardown(self):
        self.library.close()

    def write(self, path, video):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(video)
        os.utime(path, (0, next(self.clock)))  # Real files are not written in the same instant.
        self.written[path.stat().st_ino] = next(self.clock)

    def is_reachable(self, path):
        return path and not self.unplugged & set(path.parents)

    def files(self):
        return [path for root in self.roots for path in sorted(root.rglob("*.mp4"))]

    def some_file(self, pick):
        files = [path for path in self.files() if path.name != "keeper.mp4"]
        return files[pick % len(files)] if files else None

    def free_path(self, pick):
        roots = [root for root in self.roots if root not in self.unplugged]
        paths = [root / name for name in ("a.mp4", "b.mp4", "x/a.mp4", "y/a.mp4") for root in roots]
        free = [path for path in paths if not path.exists()]
        return free[pick % len(free)] if free else roots[0] / f"{next(self.names)}.mp4"

    def at(self, path):
        return next(name for name, asset in self.assets.items() if asset.path == path)

    def build(self, order="together"):
        """Where the model leaves the index a choice, it checks that choice and notes it."""
        roots = self.roots[::-1] if order == "backwards" else self.roots
        for some in [roots] if order == "together" else roots:
            self.library.build(some)
        listed = {asset.asset_id: asset for asset in self.library.assets()}
        online = {Path(at.path): name for name, at in listed.items() if at.state == "indexed"}
        assert sorted(online) == sorted(self.files())
        before = {asset.path: name for name, asset in self.assets.items()}
        for path, name in online.items():
            asset = self.assets.setdefault(name, Asset(path.read_bytes(), None, {}))
            assert asset.video == path.read_bytes(), "an id went to another video"
            if asset.path != path:
                assert asset.path is None, "a copy took the id of an original that exists"
                if copy := self.assets.get(before.get(path)):
                    assert not copy.metadata, "a described copy was taken over"
                    copy.path = None
                asset.path = path
            asset.written = self.written[path.stat().st_ino]
        for name, asset in self.assets.items():
            assert (name in listed) == bool(asset.path or asset.metadata)
            if name in listed:
                assert listed[name].metadata == asset.metadata
                assert asset.path in (None, Path(listed[name].path))
                assert (listed[name].state == "offline") == (not self.is_reachable(asset.path))

    def assert_found_again(self, name):
        assert self.assets[name].path, "its bytes are there, and it did not come back"

    @rule(pick=picks, longer=st.booleans(), order=orders)
    def record(self, pick, longer, order):
        self.write(self.free_path(pick), self.clips.new(longer))
        self.build(order)

    @rule(source=picks, to=picks, keeps_date=st.booleans(), order=orders)
    def copy(self, source, to, keeps_date, order):
        if file := self.some_file(source):
            self.write(copy := self.free_path(to), file.read_bytes())
            if keeps_date:
                shutil.copystat(file, copy)
            self.build(order)

    @rule(source=picks, to=picks, renames=st.booleans(), order=orders)
    def move(self, source, to, renames, order):
        if not (file := self.some_file(source)):
            return
        name, moved = self.at(file), self.free_path(to)
        asset = self.assets[name]
        self.write(moved, asset.video)
        file.replace(moved) if renames else file.unlink()
        has_twins = sum(other.video == asset.video for other in self.assets.values()) > 1
        asset.path = moved if not has_twins or (renames and order == "together") else None
        self.build(order)
        if not has_twins:
            self.assert_found_again(name)

    @rule(pick=picks, other_pick=picks)
    def swap_names(self, pick, other_pick):
        file, other = self.some_file(pick), self.some_file(other_pick)
        if file and file.read_bytes() != other.read_bytes():
            first, second = (self.assets[self.at(path)] for path in (file, other))
            between = file.rename(file.with_suffix(".between"))
            other.rename(file)
            between.rename(other)
            first.path, second.path = other, file
            self.build()

    @rule(pick=picks, order=orders)
    def touch(self, pick, order):
        if file := self.some_file(pick):
            os.utime(file, (0, next(self.clock)))
            self.build(order)

    @rule(pick=picks, longer=st.booleans(), by_draft=st.booleans(), order=orders)
    def overwrite(self, pick, longer, by_draft, order):
        if file := self.some_file(pick):
            asset = self.assets[self.at(file)]
            asset.video = self.clips.new(longer)
            self.write(draft := file.with_suffix(".draft") if by_draft else file, asset.video)
            draft.replace(file)
            self.build(order)

    @rule(pick=picks, order=orders)
    def delete(self, pick, order):
        if not (file := self.some_file(pick)):
            return
        name = self.at(file)
        asset, asset.path = self.assets[name], None
        file.unlink()
        self.deleted.append(name)
        twins = [other for other in self.assets.values() if other.video == asset.video]
        older = {other.path for other in twins if other.path and other.written < asset.written}
        twins.remove(asset)
        self.build(order)
        assert asset.path not in older, "an older file was taken over"
        if len(twins) == 1 and not older and self.is_reachable(asset.path or twins[0].path):
            assert asset.path or twins[0].metadata, "a later copy did not take its place"

    @precondition(lambda self: self.deleted)
    @rule(pick=picks, to=picks, order=orders)
    def restore(self, pick, to, order):
        name = self.deleted.pop(pick % len(self.deleted))
        video = self.assets[name].video
        self.write(self.free_path(to), video)
        holders = [asset for asset in self.assets.values() if asset.video == video]
        is_due = holders == [self.assets[name]] and not holders[0].path
        self.build(order)
        if is_due:
            self.assert_found_again(name)

    @rule(pick=picks)
    def describe(self, pick):
        if file := self.some_file(pick):
            name = self.at(file)
            self.assets[name].metadata = {"note": next(self.names)}
            self.library.update(name, metadata=self.assets[name].metadata)

    @precondition(lambda self: not self.unplugged)
    @rule(pick=picks, leaves_litter=st.booleans(), order=orders)
    def unplug(self, pick, leaves_litter, order):
        self.unplugged.add(root := self.roots[pick % 2])
        root.rename(root.with_suffix(".away"))
        if leaves_litter:
            root.mkdir()
            (root / "desktop.ini").touch()
        self.build(order)

    @precondition(lambda self: self.unplugged)
    @rule(order=orders)
    def plug_in(self, order):
        shutil.rmtree(root := self.unplugged.pop(), ignore_errors=True)
        root.with_suffix(".away").rename(root)
        self.build(order)


def test_no_history_loses_an_id_or_gives_it_to_another_video(tmp_path, clips, quick_builds):
    run_state_machine_as_test(
        lambda: Drives(tmp_path, clips),
        settings=settings(max_examples=4, stateful_step_count=25, phases=[Phase.generate]),
    )
