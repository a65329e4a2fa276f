"""python -m benchmarks [SECTION...]"""

import argparse
import importlib
import tempfile
from pathlib import Path

import vindex
from benchmarks.measure import Bench
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL

SECTIONS = (
    "indexing",
    "upkeep",
    "searching",
    "composed",
    "archive",
    "shortlist",
    "commands",
    "operations",
    "serving",
    "catalogue",
    "speech",
    "text",
    "words",
    "cluster",
    "storage",
    "cuts",
    "quality",
    "ablation",
    "gpu",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
parser.add_argument(
    "--kit", type=Path, default=Path("../shared"), help="the folder that holds data/ and tools/"
)
parser.add_argument(
    "--work",
    type=Path,
    default=Path(tempfile.gettempdir(), "vindex-benchmarks"),
    help="about 20 GB, and 35 more for `archive` or `shortlist`",
)
parser.add_argument("--rounds", type=int, default=1, help="how often each long run is repeated")
parser.add_argument("--against", type=Path, help="a checkout of another commit")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")
options.work.mkdir(parents=True, exist_ok=True)
if options.sections != ["gpu"]:  # which downloads nothing
    with vindex.Library(options.work / "unused") as library:
        for model in (DEFAULT_MODEL, CLIP_MODEL):  # A first download is no part of any figure.
            library.fetch(model)
for section in options.sections or SECTIONS:
    print(f"\n== {section}", flush=True)
    importlib.import_module(f"benchmarks.{section}").main(
        Bench(options.kit.resolve(), options.work.resolve(), options.rounds, options.against)
    )
