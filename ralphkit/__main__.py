"""Runs the command line for `python -m ralphkit`."""

from ralphkit.cli import main

main(prog_name="ralphkit")
