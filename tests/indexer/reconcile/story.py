"""A small library, in which a test does something to one asset's file."""

import shutil


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def copy_then_delete(source, target):
    put(target, source.read_bytes())
    source.unlink()
    return target


class Story:
    """Two roots with a bystander in each, and the asset that the story is about."""

    def __init__(self, library, top, clips, kind):
        self.library, self.top, self.clips, self.kind = library, top, clips, kind
        self.roots = self.work, self.other = top / "work", top / "other"
        for root in self.roots:
            put(root / "bystander.mp4", clips.new())
        self.file = put(self.work / "day 1/C0001.MP4", clips.new())
        self.metadata = {} if kind == "plain" else {"team": "news"}
        if kind == "own id":
            library.add(self.file, asset_id="MAM-17", metadata=self.metadata)
        self.build()
        self.id = library.update(self.file, metadata=self.metadata).asset_id

    def build(self, *roots):
        return self.library.build(roots or self.roots)

    def ends(self, path, state="indexed"):
        asset = self.library.asset(self.id)
        assert (asset.path, asset.state, asset.metadata) == (str(path), state, self.metadata)

    def unplug(self, root):
        return root.rename(root.with_suffix(".away"))

    def plug_in(self, root):
        shutil.rmtree(root, ignore_errors=True)
        root.with_suffix(".away").rename(root)
