"""Measures proof through the real `ralphkit verify`, with no model. It exits with 1 if a target is missed.

python benchmarks/proof lazy [--seed N] [--stack NAME]... [--python PATH]
python benchmarks/proof commits FOLDER... [--count N] [--chore COMMIT]... [--python PATH]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from commits import commits
from lazy import STACKS, lazy

if __name__ == "__main__":
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--python", default=sys.executable, help="The interpreter of another ralphkit to measure")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    benchmarks = parser.add_subparsers(required=True)

    scripted = benchmarks.add_parser("lazy", parents=[shared], help="Scripted lazy changes, which should be caught")
    scripted.add_argument("--seed", type=int, default=0, help="Decides the names, the values and the order")
    scripted.add_argument("--stack", action="append", choices=STACKS, help="Take only these")
    scripted.set_defaults(run=lazy)

    real = benchmarks.add_parser("commits", parents=[shared], help="Real commits, which should be proved")
    real.add_argument("folders", nargs="+", type=Path, help="Clones, each with a ralphkit.yaml unless `init` will do")
    real.add_argument("--count", type=int, default=12, help="The most commits to take from each")
    real.add_argument("--chore", action="append", default=[], metavar="COMMIT", help="This one is no fix or feature")
    real.set_defaults(run=commits)

    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(int(not options.run(Path(folder).resolve(), options)))
