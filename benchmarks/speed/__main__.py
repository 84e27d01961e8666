"""What the runner itself costs, with scripted agents. It prints a Markdown table."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path.append(str(REPOSITORY / "tests"))  # For the loopback model server.

from measures import ALL, Bench  # noqa: E402
from project import make_up_specs  # noqa: E402

parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
parser.add_argument("--specs", type=Path, metavar="FOLDER", help="about 1 MB of specs; otherwise they are made up")
parser.add_argument("--only", nargs="+", choices=ALL, default=ALL, help="the measures to take")
options = parser.parse_args()
if options.specs and not any(options.specs.rglob("*.md")):
    parser.error(f"{options.specs} has no Markdown file")

compileall.compile_dir(REPOSITORY / "ralphkit", quiet=1)  # As an install does.
print("| Measure | Against | Result | Target |\n|---|---|---|---|")
for name in options.only:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        for *cells, holds in ALL[name](Bench(folder, options.specs or make_up_specs(folder / "specs"))):
            print(f"| {' | '.join(cells)}{'' if holds else ': **missed**'} |", flush=True)
