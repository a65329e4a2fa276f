"""What goes in a format's place for notes."""

from vindex.export.edit import Clip, plain


def remarks(clip: Clip) -> str | None:
    """A person's note, and then any caveat, on one line."""
    words = "; ".join(filter(None, (clip.note, clip.caveat))).split()
    return plain(" ".join(words)) or None
