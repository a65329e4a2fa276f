"""Options that several commands take."""

import contextlib
import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vindex.cli.output import say
from vindex.errors import NotFoundError
from vindex.storage import urls

if TYPE_CHECKING:
    from vindex.library import Library

Command = Callable[..., Any]
_WAIT_SECONDS = 3.0
_OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
# It also matches signs such as !=, == and <>, so that they are refused and not read as values.
_CONDITION = re.compile(r"(.*?)(?:\s*(?=[<>!]))?([<>!=]=|=[<>](?=\s*\d)|<>|[<>=])(.*)", re.DOTALL)


def _jpeg_name(_: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".jpg", ".jpeg"):
        raise click.BadParameter("A contact sheet is a JPEG, so its name must end in .jpg.")
    return path


index_option = click.option(
    "--index",
    metavar="DIR",
    help="The index folder.  [default: VINDEX_INDEX, else a per-user folder]",
)
device_option = click.option(
    "--device", metavar="DEVICE", help="cpu, cuda, cuda:N or mps.  [default: the best one present]"
)
sheet_option = click.option(
    "--sheet",
    metavar="FILE.jpg",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_jpeg_name,
    help="Also draw the results on a contact sheet.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def open_library(index: str | None) -> "Library":
    from vindex.library import Library

    return Library(index, wait=_WAIT_SECONDS, notify=say)


def with_library(command: Command) -> Command:
    """Adds --index, and passes the open library first."""

    @index_option
    @functools.wraps(command)
    def run(index: str | None, **options: Any) -> Any:
        with open_library(index) as library:
            return command(library, **options)

    return run


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), command
    )


def pairs(
    _: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, str]]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not {parameter.metavar}.")
    return [(value.partition("=")[0], value.partition("=")[2]) for value in values]


def _metadata(
    _: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, Any] | None:
    """Reads --where. `year=2024` matches both the number and the text '2024'."""
    equal: dict[str, list[Any]] = {}
    ranges: dict[str, dict[str, Any]] = {}
    for value in values:
        if not (match := _CONDITION.fullmatch(value)):
            raise click.BadParameter(
                f"{value!r} is not KEY=VALUE, or the same with >, >=, < or <=."
            )
        key, sign, text = match.groups()
        forms = [text]
        with contextlib.suppress(ValueError):
            forms.append(json.loads(text, parse_constant=str))
        if sign == "=":
            equal.setdefault(key, []).extend(forms)
        elif (operator := _OPERATORS.get(sign)) and operator not in ranges.get(key, ()):
            ranges.setdefault(key, {})[operator] = forms[-1] if forms[1:] else text.strip()
        else:
            raise click.BadParameter(f"{value!r}: the signs are =, and once each >, >=, < and <=.")
    for key in equal.keys() & ranges.keys():
        raise click.BadParameter(f"{key!r} may have values or a range, but not both.")
    return equal | ranges or None


def known_names(library: "Library", names: tuple[str, ...]) -> list[str]:
    """Paths become absolute, and a file's name its asset's id. An unknown name is an error."""
    return [_known_name(library, name) for name in names]


def _known_name(library: "Library", name: str) -> str:
    asset_id, name = None, urls.public(name)
    with contextlib.suppress(NotFoundError):
        asset_id = library.asset(name).asset_id
    if asset_id != name and library.assets(within=urls.absolute(name), limit=1):
        return urls.absolute(name)
    # This look-up raises its own error for a name that several files have.
    if asset_id or library.assets(within=name, limit=1):
        return asset_id or name
    raise NotFoundError(
        f"The index has no asset or folder {name!r}. `vindex list` shows what it has."
    )


def model_options(about_model: str) -> Callable[[Command], Command]:
    return stacked(
        click.option("--model", metavar="NAME", help=about_model),
        click.option(
            "--grounder",
            metavar="DIR",
            help="Weights from `vindex train`, or `default`. The index remembers them.",
        ),
    )


filter_options = stacked(
    click.option(
        "--within",
        metavar="ASSET_OR_FOLDER",
        multiple=True,
        help="Only in this asset, file or folder. Repeatable.",
    ),
    click.option(
        "--where",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_metadata,
        help="Only with this metadata. Also 'KEY>=4', with >, <, <=, and dates. Repeatable.",
    ),
    click.option(
        "--recorded-from",
        metavar="DATE",
        help="Only videos recorded on or after this date, by the camera's clock.",
    ),
    click.option(
        "--recorded-before", metavar="DATE", help="Only videos recorded before this date."
    ),
    click.option(
        "--min-duration", metavar="SECONDS", type=float, help="Only videos at least this long."
    ),
    click.option(
        "--max-duration", metavar="SECONDS", type=float, help="Only videos at most this long."
    ),
)
