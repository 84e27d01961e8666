import subprocess
import sys
import tempfile
from pathlib import Path


def run(text, key):
    """Run the program on a file that holds `text`."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "input.csv")
        file.write_bytes(text.encode())
        command = [sys.executable, "-m", "csv_dedup", file, "--key", key]
        return subprocess.run(command, capture_output=True, encoding="utf-8")
