"""The fsspec file system for SFTP, with two checks that sshfs leaves out.

The server's key must be in `~/.ssh/known_hosts`, and no symbolic link is followed.
"""

from typing import Any
from urllib.parse import urlsplit

import asyncssh
from sshfs import SSHFileSystem

from vindex.storage import types
from vindex.storage.types import OutageError


class SftpServer(SSHFileSystem):  # type: ignore[misc]
    protocol = "sftp"  # So that fsspec passes on its settings, such as FSSPEC_SFTP_PASSWORD.

    def __init__(self, address: str, **settings: Any) -> None:
        """`address` is USER@HOST:PORT. What it leaves out comes from `~/.ssh/config`."""
        parts = urlsplit(f"//{address}")
        defaults = {
            "known_hosts": (),  # To asyncssh this means the usual file. None would trust any key.
            "connect_timeout": types.READ_SECONDS,
            "keepalive_interval": types.CONNECT_SECONDS,
        }
        given = {"username": parts.username, "port": parts.port}
        settings = defaults | settings | {name: value for name, value in given.items() if value}
        try:
            super().__init__(parts.hostname, **settings)
        except asyncssh.HostKeyNotVerifiable:
            reason = "its server's key is not in ~/.ssh/known_hosts; connect once with ssh"
            raise OutageError(reason) from None
        except PermissionError:
            raise OutageError("its server refused the user's key or password") from None

    async def _info(self, path: str, **options: Any) -> Any:
        details = await super()._info(path, **options)
        await self._refuse_links(path)
        return details

    async def _ls(self, path: str, detail: bool = True, **options: Any) -> Any:
        listing = await super()._ls(path, detail, **options)
        await self._refuse_links(path)
        return listing

    async def _refuse_links(self, path: str) -> None:
        """A link inside one of a vindex server's roots could lead out of them."""
        async with self._pool.get() as channel:
            if await channel.realpath(path) != path:
                raise types.LinkError
