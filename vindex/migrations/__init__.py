"""The index's formats, as Alembic revisions. Alembic is imported only when there is work for it."""

import functools
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent


@functools.cache
def revisions() -> list[str]:
    """Oldest first. A revision's file is named `v<revision>_<subject>.py`."""
    return sorted(path.name[1:].partition("_")[0] for path in _FOLDER.glob("versions/v*.py"))


def upgrade(connection: Any, revision: str = "head") -> None:
    """Within the caller's transaction, which must have foreign keys off."""
    from alembic import command, config

    configuration = config.Config(attributes={"connection": connection})
    configuration.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(configuration, revision)
