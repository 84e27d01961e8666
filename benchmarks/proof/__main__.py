"""Measures proof through the real `ralphkit verify`, with no model. It exits with 1 if a target is missed.

python benchmarks/proof commits FOLDER... [--count N] [--chore COMMIT]... [--python PATH]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from commits import commits

if __name__ == "__main__":
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--python", default=sys.executable, help="The interpreter of another ralphkit to measure")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    benchmarks = parser.add_subparsers(required=True)

    real = benchmarks.add_parser("commits", parents=[shared], help="Real commits, which should be proved")
    real.add_argument("folders", nargs="+", type=Path, help="Clones, each with a ralphkit.yaml unless `init` will do")
    real.add_argument("--count", type=int, default=12, help="The most commits to take from each")
    real.add_argument("--chore", action="append", default=[], metavar="COMMIT", help="This one is no fix or feature")
    real.set_defaults(run=commits)

    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(int(not options.run(Path(folder).resolve(), options)))
