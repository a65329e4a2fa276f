"""The tables as they are today. `vindex.migrations` creates them; a test keeps the two equal."""

import os
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Name(TypeDecorator[str]):
    """A path or an id, kept as bytes because a file's name need not be UTF-8."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else os.fsdecode(value)


def _owner(name: str, target: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(target, ondelete="CASCADE"), **options)


metadata = MetaData()

# What gives vectors their meaning. One is "current"; others are "next" or "retired".
spaces = Table(
    "spaces",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("stage", Text, nullable=False),
    Column("definition", Text, nullable=False),  # JSON, and so is the next
    Column("vector_file", Text),
    Column("reference", LargeBinary, nullable=False),
    Column("grounder", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A video's bytes, however many files hold them.
contents = Table(
    "contents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("duration", Float, nullable=False, index=True),
    Column("frame_rate", Text),
    Column("timecode", Text),
    Column("width", Integer),
    Column("height", Integer),
    Column("audio_channels", Integer, nullable=False),
    Column("recorded", Text, index=True),
    Column("damage", Text),
    Column("transcribed", Float, nullable=False, server_default="0"),  # seconds heard so far
    Column("text_read", Float, nullable=False, server_default="0"),  # and read for text
    Column("specs", Text),
    Column("recorded_local", Text, index=True),
    # An older version read its header and kept less of it, so the next build reads it again.
    Column("needs_probe", Boolean, nullable=False, server_default="0"),
    # An older version embedded fewer of its pictures, so `upgrade` indexes it again.
    Column("is_sparse", Boolean, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)

landmarks = Table(
    "landmarks",
    metadata,
    _owner("content", "contents.id", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Small pictures of a stretch of a video, as `media.shots.album` packs them.
pictures = Table(
    "pictures",
    metadata,
    _owner("content", "contents.id", primary_key=True),
    Column("start", Float, primary_key=True),  # seconds
    Column("album", LargeBinary, nullable=False),
)

# A video in a space. A row exists only once it is whole, so ids rise in the order of publication,
# and they are never reused.
embeddings = Table(
    "embeddings",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("space", "spaces.id", nullable=False, index=True),
    _owner("content", "contents.id", nullable=False),
    Column("frames", Integer, nullable=False),
    Column("events", Integer, nullable=False),
    Column("mark", Integer, nullable=False),  # random
    Index("ix_embeddings_content_space", "content", "space", unique=True),
    sqlite_autoincrement=True,
)

# Half a window's frames, and the slots of the window that starts with them.
blocks = Table(
    "blocks",
    metadata,
    _owner("embedding", "embeddings.id", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("start", Float, nullable=False),  # seconds
    Column("checksum", Integer, nullable=False),
    Column("frames", LargeBinary, nullable=False),
    Column("slots", LargeBinary, nullable=False),
    Column("features", LargeBinary, nullable=False),
)

# Consecutive events, packed so that reading thousands is quick.
event_pages = Table(
    "event_pages",
    metadata,
    _owner("embedding", "embeddings.id", primary_key=True),
    Column("first", Integer, primary_key=True),
    Column("stop", Integer, nullable=False),
    Column("checksum", Integer, nullable=False),
    Column("bounds", LargeBinary, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
)

# Frames of a video that is not whole yet.
pieces = Table(
    "pieces",
    metadata,
    Column("digest", Text, primary_key=True),
    _owner("space", "spaces.id", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("path", Name, nullable=False),
    Column("damaged_at", Float),
    Column("edges", LargeBinary, nullable=False),
    Column("cuts", LargeBinary, nullable=False),
    Column("features", LargeBinary, nullable=False),
    Column("album", LargeBinary, nullable=False),
)

# The files of one root, mount point or linked folder. If all vanish at once, it is unplugged.
volumes = Table(
    "volumes",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("path", Name, nullable=False),
    Column("inode", Text),
    Column("is_guess", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

assets = Table(
    "assets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("asset_id", Name, nullable=False, unique=True),
    Column("own_id", Boolean, nullable=False, server_default="0"),  # the caller chose it
    Column("path", Name, index=True),
    Column("path_key", Name, index=True),  # for look-ups, however a name is composed
    Column("content", Integer, ForeignKey("contents.id"), index=True),
    Column("former_content", Integer, index=True),  # what it held before its file broke
    Column("failure", Text),
    Column("offline", Boolean, nullable=False, server_default="0"),
    Column("vacated", Boolean, nullable=False, server_default="0"),  # `path` is where it was
    Column("gone", Boolean, nullable=False, server_default="0"),  # deleted, not just unplugged
    Column("volume", Integer, index=True),
    Column("stamp", Text),  # size and times, which say when to look at the file again
    Column("inode", Text),
    Column("arrived", Float, index=True),  # when the asset was made
    Column("file_seen", Float),  # when its present file was first seen with its present bytes
    Column("subtitle_stamp", Text),
    Column("subtitle_problem", Text),
    Column("master_path", Name),
    Column("master_key", Name, index=True),
    Column("master_timecode", Text),
    Column("master_rate", Text),  # that the timecode was given at
    Column("metadata", Text, nullable=False, server_default="{}"),
    Index("ix_assets_vacated_path", "path", sqlite_where=text("vacated = 1")),
    Index("ix_assets_held_path", "path", unique=True, sqlite_where=text("NOT vacated")),
)

# Generated ids that no asset has any more. The other columns remember a deleted file, for a time.
retired = Table(
    "retired",
    metadata,
    Column("asset_id", Name, primary_key=True),
    Column("digest", Text),
    Column("content", Integer, ForeignKey("contents.id"), index=True),
    Column("path", Name, index=True),
    Column("stamp", Text),
    Column("inode", Text),
    Column("arrived", Float),
    Column("until", Float, index=True),
)

# Ids are never reused, here or for selects, so a stale tab cannot change the wrong one.
collections = Table(
    "collections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),  # the same in any case
    Column("note", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# No foreign key leads to assets or contents: a select outlives both, and may meet them again.
selects = Table(
    "selects",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("collection", "collections.id", nullable=False),
    Column("position", Integer, nullable=False),
    Column("asset_id", Name, nullable=False, index=True),
    Column("digest", Text),
    Column("path", Name),
    Column("start", Float, nullable=False),
    Column("end", Float, nullable=False),
    Column("note", Text, nullable=False),
    Column("said", Text),
    Column("exact", Boolean, nullable=False),
    Column("score", Float),
    Column("matched", Text, nullable=False),
    Index("ix_selects_collection_position", "collection", "position"),
    sqlite_autoincrement=True,
)

# What users changed or removed lately, in order, so that work ordered earlier does not undo it.
edits = Table(
    "edits",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("subject", Name, nullable=False, index=True),  # an id, a path or a file
    Column("change", Text),  # JSON; null for a removal
    Column("time", Float, nullable=False, index=True),
    sqlite_autoincrement=True,
)

# The server's indexing jobs. Ids sort in the order of submission.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False, index=True),
    Column("last_edit", Integer, nullable=False),  # the newest of `edits` when it was submitted
    Column("summary", Text, nullable=False),  # JSON, with its long lists cut short
    Column("whole", Text, nullable=False),  # JSON
)

# The items that an unfinished job has done, each written in the transaction that added it.
job_items = Table(
    "job_items",
    metadata,
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("path", Name, primary_key=True),
    Column("asset_id", Name, nullable=False),
)

# Top-level metadata, a row for each value, so that a filter is an index look-up.
tags = Table(
    "tags",
    metadata,
    _owner("asset", "assets.number", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("number", Float),  # if the value is one
    Column("instant", Float),  # seconds since 1970, if the value is an ISO date
    Index("ix_tags_name_value", "name", "value", "asset"),
    Index("ix_tags_name_number", "name", "number", sqlite_where=text("number IS NOT NULL")),
    Index("ix_tags_name_instant", "name", "instant", sqlite_where=text("instant IS NOT NULL")),
    sqlite_with_rowid=False,
)

# Files that turned out to be no video, remembered so that they are not opened again.
ignored = Table(
    "ignored",
    metadata,
    Column("path", Name, primary_key=True),
    Column("stamp", Text, nullable=False),
)

# Overlapping stretches of speech. The FTS5 table `passage_terms` mirrors `terms`, by triggers.
# Subtitle files belong to an asset; embedded tracks and transcriptions belong to a content.
passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("content", "contents.id", index=True),
    _owner("asset", "assets.number", index=True),
    Column("track", Text, nullable=False),
    Column("own", Integer, nullable=False),  # cues that begin here; the rest overlap the next
    Column("cues", Text, nullable=False),  # JSON: the start, end, text and number of terms of each
    Column("terms", Text, nullable=False),
)

# Lines of text in the picture. The FTS5 table `shown_letters` mirrors `letters`, by triggers.
shown = Table(
    "shown",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("content", "contents.id", nullable=False),
    Column("end", Float, nullable=False),
    Column("logo", Boolean, nullable=False),
    Column("lines", Text, nullable=False),  # JSON: the line, then those that it may run on into
    Column("letters", Text, nullable=False),
    Index("ix_shown_content_end", "content", "end"),
)

# The words in an asset's path, id and metadata. The FTS5 table `name_terms` mirrors `terms`.
names = Table(
    "names",
    metadata,
    _owner("asset", "assets.number", primary_key=True),
    Column("labels", Text, nullable=False),  # JSON: what each run of terms was made from
    Column("terms", Text, nullable=False),
)

# Triggers on `assets` fill this, and `names.refresh` empties it before each commit.
stale_names = Table("stale_names", metadata, Column("asset", Integer, primary_key=True))
