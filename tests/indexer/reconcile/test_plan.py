"""Thousands of random histories of two drives, planned with no disk, index, model or video."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, replace

import pytest

from vindex.indexer.reconcile.plan import (
    Add,
    Forget,
    Move,
    Offline,
    Reconnect,
    Update,
    Vacate,
    change_of,
    plan,
)
from vindex.indexer.reconcile.state import Known, Seen, Sighting, VolumeState
from vindex.store.assets.locations import AssetLocation
from vindex.system import stamps
from vindex.system.disk import File

ROOTS = ("/one", "/two")
NAMES = ("a.mp4", "b.mp4", "x/a.mp4", "y/a.mp4", "y/c.mp4")


@dataclass
class Node:
    """A file as it truly is. Every file has the same size, as a dash cam's do."""

    video: int
    footage: int  # stays the same when the file is only retagged
    card: int
    inode: int
    born: int  # when it got these bytes
    modified: int
    changed: int

    def file(self, path):
        stamp = f"100 {self.modified * 10**9 + 1} {self.changed * 10**9 + 1}"
        return File(path, 100, stamp, str(self.inode), path[:4])


class World:
    """A disk, and an index that carries out plans."""

    def __init__(self, seed=0):
        self.random, self.tick = random.Random(seed), itertools.count(1).__next__
        self.disk, self.shelf, self.cards = {}, [], dict.fromkeys(ROOTS, 0)
        self.assets, self.volumes, self.footage = {}, {}, {}
        self.nodes = {}  # the file that each asset had when a build last saw it
        self.warnings, self.done = [], Counter()

    # What people do

    def write(self, path, video=None, footage=None, modified=None):
        now = self.tick()
        video = video or now
        footage = self.footage.setdefault(video, footage or video)
        self.disk[path] = Node(video, footage, self.cards[path[:4]], now, now, modified or now, now)

    def copy(self, path, to, keeps_date=False):
        node = self.disk[path]
        self.write(to, node.video, modified=node.modified * keeps_date)

    def rename(self, path, to):
        self.disk[to] = self.disk.pop(path)
        self.disk[to].changed = self.tick()

    def unplug(self, root):
        files = {path: self.disk.pop(path) for path in list(self.disk) if path.startswith(root)}
        self.shelf.append((root, self.cards[root], files))
        self.cards[root] = self.tick()
        return list(files)

    def describe(self, path):
        asset = self.at(path)
        self.assets[asset.asset_id] = replace(asset, described=True)
        return asset.asset_id

    # The index

    def at(self, path):
        return next((a for a in self.assets.values() if a.path == path and not a.vacated), None)

    def found(self, path):
        return self.disk[path].file(path) if path in self.disk else None

    def has_witness(self, volume):
        return any(
            stamps.size_and_date(file.stamp) == stamps.size_and_date(asset.stamp)
            for asset in self.assets.values()
            if asset.volume == volume and not asset.vacated and (file := self.found(asset.path))
        )

    def plan(self, roots=ROOTS):
        assets, sightings = list(self.assets.values()), {}
        videos = {asset.video for asset in assets}
        for path, node in self.disk.items():
            here, file = self.at(path), node.file(path)
            if path.startswith(roots) and not (
                here and here.stamp == file.stamp and not here.offline
            ):
                is_same = here and self.footage[here.video] == node.footage
                sightings[path] = Sighting(
                    file, node.video if node.video in videos else None, is_same
                )
        missing = {
            asset
            for asset in assets
            if asset.number and asset.path.startswith(roots)
            if asset.vacated or asset.path not in self.disk
        }
        found = {asset.path: self.found(asset.path) for asset in assets}
        volumes = {
            number: VolumeState(root, self.has_witness(number))
            for number, root in self.volumes.items()
        }
        return plan(Known(assets, missing), Seen(sightings, found, volumes))

    def build(self, roots=ROOTS, stop_after=None):
        planned, now = self.plan(roots), self.tick()
        self.warnings = planned.warnings
        mounted = {root: n for n, root in self.volumes.items() if self.has_witness(n)}
        for action in planned.actions[:stop_after]:
            self.done[type(action)] += 1
            self.check(action)
            self.carry_out(action, now, mounted)

    def carry_out(self, action, now, mounted):
        def place(asset, file, **more):
            if not (volume := mounted.get(file.anchor)):
                volume = mounted[file.anchor] = self.tick()
                self.volumes[volume] = file.anchor
            node = self.nodes[asset.asset_id] = self.disk[file.path]
            assert self.at(file.path) in (None, self.assets.get(asset.asset_id)), "a shared path"
            flags = dict.fromkeys(("offline", "missed", "vacated", "gone"), False)
            where = {"path": file.path, "stamp": file.stamp, "inode": file.inode, "volume": volume}
            change(asset, number=1, video=node.video, **where | flags | more)

        def change(asset, **columns):
            self.assets[asset.asset_id] = replace(self.assets.get(asset.asset_id, asset), **columns)

        match action:
            case Add(file, _, existed_at):
                place(
                    AssetLocation(1, f"id{self.tick()}", *[None] * 4, existed_at or now, 0),
                    file,
                    arrived=now,
                )
            case Update(asset, file, video) if video != asset.video:
                place(asset, file, file_seen=now)
            case Move(asset, file, copy) if copy:
                del self.assets[copy.asset_id]
                place(asset, file, file_seen=copy.file_seen)
            case Move(asset, file) if not action.is_rename:
                place(asset, file, file_seen=now)
            case Move(asset, file) | Update(asset, file) | Reconnect(asset, file):
                place(asset, file)
            case Forget(asset):
                change(asset, number=None, volume=None, offline=True, vacated=True, gone=True)
            case Vacate(asset, is_gone):
                change(asset, offline=True, missed=True, vacated=True, gone=is_gone)
            case Offline(asset):
                change(asset, offline=True, missed=True)

    # The rules

    def check(self, action):
        """Every action, however tangled the history."""
        if isinstance(action, Add):
            return
        asset, had = action.asset, self.nodes[action.asset.asset_id]
        is_on_the_shelf = any(had is node for *_, files in self.shelf for node in files.values())
        match action:
            case Forget():
                assert not asset.described, "what a user entered was lost"
                assert not is_on_the_shelf, "an unplugged drive's asset was removed"
            case Update(_, file) if self.disk[file.path].footage != had.footage:
                assert not is_on_the_shelf, "another card inherited an id"
                assert asset.asset_id in str(self.warnings), "other footage got an id in silence"
            case Move(_, file, copy):
                node = self.disk[file.path]
                assert node.video == asset.video, "an id went to another video"
                assert node is had or node.born > had.born, "an older file was taken over"
                assert node is had or not is_on_the_shelf, "a copy took an unplugged file's id"
                assert self.disk.get(asset.path) is not had or node is had, "the original is there"
                assert not (copy and copy.described), "a described copy was taken over"
                assert change_of(action).old_path == asset.path

    def check_settled(self):
        online = {a.path: a.video for a in self.assets.values() if not a.offline}
        assert online == {path: node.video for path, node in self.disk.items()}


def play(seed):
    """Each drive keeps one file that nothing touches, so all vanish only when it is unplugged."""
    world = World(seed)
    choose, disk = world.random.choice, world.disk
    for root in ROOTS:
        for name in ("keeper.mp4", "a.mp4"):
            world.write(f"{root}/{name}")
    world.build()
    deleted = []
    for _ in range(12):
        roots = sorted({path[:4] for path in disk})
        files = sorted(path for path in disk if "keeper" not in path)
        free = [path for root in roots for name in NAMES if (path := f"{root}/{name}") not in disk]
        if not (files and free):
            break
        path, to, other = choose(files), choose(free), choose(files)
        node, name = disk[path], world.at(path).asset_id
        away = {files[to].video for *_, files in world.shelf if to in files}
        if away & {node.video, disk[other].video, *deleted[-1:]}:
            continue  # Two cards with the same video at the same path are taken for one card.
        has_twins = sum(asset.video == node.video for asset in world.assets.values()) > 1
        order, ends_at = choose([[ROOTS], [ROOTS[:1], ROOTS[1:]], [ROOTS[1:], ROOTS[:1]]]), None
        match choose(EVENTS):
            case "record":
                world.write(to)
            case "copy":
                world.copy(path, to, choose([True, False]))
                ends_at = path
            case "rename" if to[:4] == path[:4]:
                world.rename(path, to)
                ends_at = to
            case "move":
                world.copy(path, to, choose([True, False]))
                del disk[path]
                ends_at = None if has_twins else to
            case "swap" if other[:4] == path[:4] and disk[other].video != node.video:
                world.rename(path, "between")
                world.rename(other, path)
                world.rename("between", other)
                ends_at = other
            case "touch":
                node.modified = node.changed = world.tick()
                ends_at = path
            case "overwrite":
                world.write(path, footage=choose([None, node.footage]))
                ends_at = path
            case "delete":
                deleted.append(disk.pop(path).video)
            case "restore" if deleted:
                world.write(to, deleted.pop())
            case "describe":
                world.describe(path)
            case "unplug" if len(roots) > 1:
                world.unplug(path[:4])
            case "another card":
                for old_path in world.unplug(path[:4]):
                    world.write(old_path)
            case "plug in" if world.shelf:
                root, card, returning = world.shelf.pop(0)
                if root in roots:
                    world.unplug(root)
                disk.update(returning)
                world.cards[root] = card
        if world.random.random() < 0.2:  # The build is killed part of the way through.
            world.build(stop_after=world.random.randrange(3))
        for some in order:
            world.build(some)
        world.check_settled()
        assert not ends_at or world.at(ends_at).asset_id == name, "a file lost its id"
    return world.done


EVENTS = [
    *("record", "copy", "copy", "rename", "move", "swap", "touch", "overwrite", "delete", "delete"),
    *("restore", "describe", "describe", "unplug", "another card", "plug in", "plug in"),
]


@pytest.mark.parametrize(
    "seeds", [pytest.param(range(400), marks=pytest.mark.quick), range(400, 2000)]
)
def test_no_history_breaks_a_rule(seeds):
    done = Counter()
    for seed in seeds:
        try:
            done += play(seed)
        except AssertionError as error:
            error.add_note(f"play({seed})")
            raise
    assert min(done[kind] for kind in (Add, Forget, Move, Offline, Reconnect, Update, Vacate)) > 100


@pytest.fixture
def teams():
    """Team B has a clip. Team A copies it later, and describes its copy."""
    world = World()
    for path in ("/one/keeper.mp4", "/two/keeper.mp4", "/two/layoffs/clip.mp4"):
        world.write(path)
    world.build()
    world.copy("/two/layoffs/clip.mp4", "/one/stock.mp4")
    world.build()
    world.team_a, world.team_b = world.describe("/one/stock.mp4"), world.at("/two/layoffs/clip.mp4")
    return world


@pytest.mark.quick
@pytest.mark.parametrize("change", ["none", "rename", "move", "copy before", "copy after"])
def test_an_asset_whose_file_is_deleted_takes_none_of_the_other_teams(teams, change):
    theirs, new = teams.team_b.path, "/two/layoffs/clip 2.mp4"
    if change == "copy before":
        teams.copy(theirs, new)
        teams.build()
    del teams.disk["/one/stock.mp4"]
    teams.build()
    if change == "rename":
        teams.rename(theirs, new)
    elif change in ("move", "copy after"):
        teams.copy(theirs, new)
    if change == "move":
        del teams.disk[theirs]
    for _ in range(2):
        teams.build()
        assert teams.assets[teams.team_a].offline
        assert not teams.assets[teams.team_b.asset_id].offline
    teams.write("/one/stock restored.mp4", teams.team_b.video)
    teams.build()
    assert teams.assets[teams.team_a].path == "/one/stock restored.mp4"


@pytest.mark.quick
def test_a_file_that_is_older_on_the_disk_is_not_taken_though_it_is_indexed_later():
    world = World()
    for path in ("/one/keeper.mp4", "/two/clip.mp4"):
        world.write(path)
    world.copy("/two/clip.mp4", "/one/stock.mp4")
    world.build(("/one",))
    name = world.describe("/one/stock.mp4")
    del world.disk["/one/stock.mp4"]
    world.build()
    assert name in str(world.warnings)
    world.rename("/two/clip.mp4", "/two/renamed.mp4")  # which hides its age
    for _ in range(2):
        world.build()
    assert world.assets[name].offline


@pytest.mark.quick
def test_files_that_were_first_seen_together_are_strangers():
    world = World()
    for path in ("/one/keeper.mp4", "/one/a.mp4"):
        world.write(path)
    world.copy("/one/a.mp4", "/two/a.mp4")
    world.build()
    name = world.describe("/one/a.mp4")
    del world.disk["/one/a.mp4"]
    world.build()
    assert world.assets[name].offline


@pytest.mark.quick
def test_a_move_to_a_disk_without_change_times_keeps_the_id():
    asset = AssetLocation(1, "A", "/one/a.mp4", "9 5000000001 7000000001", "1", 1, 8.0, 1)
    on_card = File("/card/a.mp4", 9, "9 4000000000 4000000000", "2", "/card")
    seen = Seen(
        {on_card.path: Sighting(on_card, 1)}, {asset.path: None}, {1: VolumeState("/", True)}
    )
    assert plan(Known([asset], {asset}), seen).actions == [Move(asset, on_card)]
