"""Takes a new survey of a known video in place of the old one."""

from vindex.media.types import Survey
from vindex.store.db.handles import Transaction
from vindex.store.schema import embeddings, landmarks, passages, pictures
from vindex.store.text import speech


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


def forget_pictures(transaction: Transaction, content: int) -> None:
    """Deletes the video's thumbnails, and its embeddings in every space."""
    for table in (embeddings, pictures):
        transaction.sql.execute(table.delete().where(table.c.content == content))
