"""Contents in format 0003."""


def upgrade() -> None:
    pass
