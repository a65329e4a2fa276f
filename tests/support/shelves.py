"""An index of assets that have facts and no footage, for what reads no pictures."""

from fractions import Fraction

from vindex.media.types import VideoInfo
from vindex.store.assets import assets
from vindex.store.content import contents
from vindex.store.db.database import Database


def put(transaction, asset_id, path, recorded=None, metadata=None, duration=10.0, **columns):
    """Each has a video of its own, unless `content` names one."""
    footage = VideoInfo(
        duration, Fraction(25), width=1920, height=1080, recorded=recorded, recorded_local=recorded
    )
    if "content" not in columns:
        columns["content"] = contents.add(transaction, f"bytes of {asset_id}", footage)
    number = assets.create(transaction, asset_id)
    assets.update(transaction, number, path=path, **columns)
    assets.set_metadata(transaction, number, metadata or {})


def fill(folder, rows):
    """Each row holds the keywords of `put`."""
    database = Database(folder, wait=0)
    with database.writer() as access, access.transaction() as transaction:
        for row in rows:
            put(transaction, **row)
    database.close()
