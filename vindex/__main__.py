"""`python -m vindex`."""

from vindex.cli import main

main(prog_name="vindex")
