"""Words in format 0003. The store recomputes their terms after every migration."""

from alembic import op


def upgrade() -> None:
    # The released parsers misread some TTML, WebVTT and caption files. No file has an empty
    # stamp, so the next build reads every subtitle file again.
    op.execute("UPDATE assets SET subtitle_stamp = '' WHERE subtitle_stamp IS NOT NULL")
