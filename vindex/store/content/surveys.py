"""Takes a new survey of a known video in place of the old one."""

from vindex.media.types import Survey, VideoInfo
from vindex.store import schema
from vindex.store.content import contents
from vindex.store.db.handles import Transaction
from vindex.store.schema import embeddings, landmarks, passages, pictures
from vindex.store.text import speech
from vindex.store.vectors.spaces import StoredSpace


def replace(transaction: Transaction, content: int, survey: Survey) -> None:
    """Replaces the landmarks and subtitle tracks. Transcribed speech is kept."""
    run = transaction.sql.execute
    run(
        landmarks.update().where(landmarks.c.content == content),
        {"data": survey.landmarks.tobytes()},
    )
    is_subtitles = ~passages.c.track.startswith(speech.TRANSCRIBED)
    run(passages.delete().where(passages.c.content == content, is_subtitles))
    for track in survey.cues:
        speech.add_subtitles(transaction, track, content=content)


def renew_if_sparse(
    transaction: Transaction, space: StoredSpace, content: int, survey: Survey, footage: VideoInfo
) -> None:
    """Forgets what an older version made of a video, whose new embedding is about to be stored."""
    own = (schema.contents.c.id == content) & schema.contents.c.is_sparse
    if transaction.sql.execute(schema.contents.update().where(own), {"is_sparse": False}).rowcount:
        replace(transaction, content, survey)
        contents.replace(transaction, content, footage)
        in_space = (embeddings.c.content == content) & (embeddings.c.space == space.id)
        transaction.sql.execute(embeddings.delete().where(in_space))


def forget_pictures(transaction: Transaction, content: int) -> None:
    """Deletes the video's thumbnails, and its embeddings in every space."""
    for table in (embeddings, pictures):
        transaction.sql.execute(table.delete().where(table.c.content == content))
