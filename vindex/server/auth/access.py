"""The one place where a token's filter is enforced. A route reaches the index only through here.

A route that takes `CallerAccess` gets the library as the caller may see it. For a restricted token
that is read-only, and the assets outside its filter do not exist. A route that takes `Operator`
gets the whole service, and never runs for a restricted token.
"""

import contextlib
from typing import Annotated, Literal

from fastapi import Depends, Request

from vindex.errors import ForbiddenError, NotFoundError
from vindex.records import Asset
from vindex.server.auth.tokens import Grant
from vindex.server.service import Service


class Access:
    def __init__(self, service: Service, grant: Grant) -> None:
        self.grant, self._service = grant, service
        self.load, self.scratch = service.load, service.scratch
        self.is_operator = grant.filters is None
        self.roots = service.config.roots if self.is_operator else ()
        self.export_folder = service.config.export_folder if self.is_operator else None
        self.library = service.library
        if grant.filters is not None:
            self.library = service.library.restricted(**grant.filters)

    @property
    def kind(self) -> Literal["open", "main", "restricted"]:
        if not self._service.tokens:
            return "open"
        return "main" if self.is_operator else "restricted"

    def asset(self, asset_id: str) -> Asset:
        """By id only. `Library` would also take a path, which would let clients probe for files."""
        with contextlib.suppress(NotFoundError):
            if (asset := self.library.asset(asset_id)).asset_id == asset_id:
                return asset
        raise NotFoundError(f"The index has no asset {asset_id!r}.")


async def _access(request: Request) -> Access:
    return Access(request.app.state.service, request.scope["grant"])


async def _operator(request: Request) -> Service:
    if request.scope["grant"].filters is not None:
        raise ForbiddenError("This token is restricted: it can only search and read assets.")
    service: Service = request.app.state.service
    return service


CallerAccess = Annotated[Access, Depends(_access)]
Operator = Annotated[Service, Depends(_operator)]
