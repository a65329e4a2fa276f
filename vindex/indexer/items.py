"""Checks what a host says about the files that it adds."""

from collections.abc import Mapping, Sequence
from typing import Any

from vindex.errors import VindexError
from vindex.indexer import build
from vindex.indexer.claims import Claim
from vindex.indexer.editing import Details
from vindex.indexer.options import Options
from vindex.indexer.writer import Writer
from vindex.records import Item, Outcome, PathLike, Problem, Report
from vindex.store import assets
from vindex.system import arguments


def details(
    metadata: Mapping[str, Any] | None, master: PathLike | None, timecode: str | None
) -> Details:
    # A master may live on another machine, so its path is kept as it is given.
    return Details(
        None if metadata is None else arguments.metadata("metadata", metadata),
        "" if master == "" else None if master is None else arguments.name(master),
        timecode if timecode in (None, "") else arguments.text("timecode", timecode, 20),
    )


def claim(item: Mapping[str, Any]) -> Claim:
    arguments.known(arguments.mapping("An item", item), Item.__annotations__, "key")
    if item.get("path") is None:
        raise VindexError("An item needs a path.")
    name = item.get("asset_id")
    return Claim(
        arguments.footage(item["path"]),
        None if name is None else arguments.asset_id(name),
        details(item.get("metadata"), item.get("master"), item.get("timecode")),
    )


def add_all(writer: Writer, items: Sequence[Any], options: Options, report: Report) -> None:
    """Gives the report an outcome for each item, in their order."""
    claims: dict[int, Claim] = {}
    errors: dict[int, VindexError] = {}
    seen: dict[tuple[str, str], int] = {}
    for index, item in enumerate(items):
        try:
            one = claim(item)
            keys = [("path", one.path), *([("id", one.asset_id)] if one.asset_id else [])]
            for key in filter(seen.__contains__, keys):
                raise VindexError(f"Item {seen[key] + 1} has the same {key[0]}.")
            claims[index] = one
            seen |= dict.fromkeys(keys, index)
        except VindexError as error:
            errors[index] = error
    failed = build.add(writer, list(claims.values()), options, report)
    with writer.snapshot() as snapshot:
        for index, item in enumerate(items):
            if known := claims.get(index):
                fault = failed.get(known.path)
                entry = None if fault else assets.at_path(snapshot, known.path)
                reason = None if entry else str(fault or "It was removed while it was being added.")
                outcome = Outcome(known.path, entry.asset.asset_id if entry else None, reason)
            else:
                path = item.get("path") if isinstance(item, Mapping) else None
                outcome = Outcome(str(path or ""), None, str(errors[index]))
            report.items.append(outcome)
    report.failed += [Problem(one.path, one.error) for one in report.items if one.error]
