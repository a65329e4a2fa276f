"""Shows how a build is going, and how it went."""

import os
import shutil
import sys
import time
from typing import Self

import click

from vindex.cli.output import count, printable, say, short_path
from vindex.records import Change, Progress, Report
from vindex.system.clock import length

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 15.0
_BAR_WIDTH, _LINES_SHOWN = 20, 20


def line_of(change: Change) -> str:
    """Such as "move     a.mov -> day 1/a.mov  (54a9c0de12f3)"."""
    places = " -> ".join(short_path(path) for path in (change.old_path, change.path) if path)
    name = f"  ({change.asset_id})" if change.asset_id else ""
    return printable(f"{change.action:<8} {places}{name}")


class Display:
    """One line that redraws on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._stage = ""
        self._began = self._stage_began = self._shown = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage:
            self._began = self._began if self._stage else now  # Preparing models is not indexing.
            self._stage, self._stage_began = progress.stage, now
        if now - self._shown < (_TERMINAL_SECONDS if self._terminal else _LOG_SECONDS):
            return
        self._shown, elapsed = now, now - self._stage_began
        parts = [progress.stage.capitalize()]
        if progress.files:
            filled = round(_BAR_WIDTH * progress.fraction)
            parts += [f"[{'#' * filled:-<{_BAR_WIDTH}}]"] * self._terminal
            parts += [
                f"{progress.fraction:.0%}",
                f"{progress.files_done:,}/{progress.files:,} files",
            ]
        if progress.seconds_done and progress.fraction and elapsed:
            left = elapsed * (1 - progress.fraction) / progress.fraction
            parts += [f"{progress.seconds_done / elapsed:,.0f}x real time", f"{length(left)} left"]
        line = printable("  ".join([*parts, os.path.basename(progress.path or "")]))
        if self._terminal:
            line = f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K"
        click.echo(line, err=True, nl=not self._terminal)

    def clear(self) -> None:
        if self._terminal:
            click.echo("\r\x1b[K", err=True, nl=False)

    def summarise(self, report: Report) -> None:
        self.clear()
        _say_some([line_of(change) for change in report.changes], "`--json` lists them all")
        _say_problems(report)
        elapsed = time.monotonic() - self._began
        headline = f"Indexed {count(report.indexed, 'video')}"
        if report.seconds:
            headline += f" ({length(report.seconds)}) in {length(elapsed)}"
            headline += f", {report.seconds / elapsed:,.0f}x real time"
        others = {
            name: getattr(report, name)
            for name in ("unchanged", "moved", "removed", "offline", "transcribed", "read")
        }
        details = [
            f"{number:,} {name}"
            for name, number in (others | {"failed": len(report.failed)}).items()
            if number
        ]
        say(
            "; ".join([headline, *details]) + "."
            if report.indexed or details
            else "No videos were found there."
        )

    def restart(self) -> None:
        self._stage = ""


def summarise_plan(report: Report) -> None:
    _say_problems(report)
    counts = {"index": report.indexed, "move": report.moved, "remove": report.removed}
    parts = [f"{verb} {number:,}" for verb, number in counts.items() if number]
    parts += [f"list {report.offline:,} as offline"] if report.offline else []
    say(f"Nothing was changed. A build would {', '.join(parts) or 'find nothing to do'}.")


def _say_problems(report: Report) -> None:
    for label, problems, rest in (
        ("Warning", report.warnings, "`--json` lists them all"),
        ("Failed", report.failed, "`vindex list` shows them"),
    ):
        lines = [f"{label}: {short_path(problem.path)}: {problem.reason}" for problem in problems]
        _say_some(lines, rest)


def _say_some(lines: list[str], where_the_rest_are: str) -> None:
    for line in lines[:_LINES_SHOWN]:
        say(line)
    if len(lines) > _LINES_SHOWN:
        say(f"... and {len(lines) - _LINES_SHOWN:,} more. {where_the_rest_are}.")
