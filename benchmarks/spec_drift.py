"""How planning and drift behave on a folder of real specs: python benchmarks/spec_drift.py FOLDER

The planner is a script that saves its prompt and adds nothing.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from ralphkit.project.markdown import Document, span
from ralphkit.project.settings.keys import Limits
from ralphkit.project.specs.specs import Specs
from ralphkit.text import BYTES_PER_TOKEN

EDITS = 100
PLANNER = """cat > "$(mktemp "$HOME/prompts/XXXXXX")"; echo '<promise>COMPLETE</promise>'"""


class Trial:
    def __init__(self, home, source):
        self.root, self.saved = home / "project", home / "prompts"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.saved.mkdir()
        shutil.copytree(source, self.root / "specs")
        settings = {"agent": "command", "command": PLANNER, "sandbox": "none"}  # The planner writes outside.
        (self.root / "ralphkit.yaml").write_text(json.dumps(settings))
        self.git("init")
        self.git("add", ".")
        self.git("-c", "user.name=Trial", "-c", "user.email=trial@example.com", "commit", "-m", "Specs")
        self.specs = Specs.load(self.root, "specs")

    def git(self, *args):
        subprocess.run(["git", *args], cwd=self.root, env=self.env, check=True, capture_output=True)

    def ralphkit(self, *args):
        ran = subprocess.run(
            [sys.executable, "-m", "ralphkit", *args], cwd=self.root, env=self.env, stdout=subprocess.PIPE
        )
        assert ran.returncode in (0, 5)
        return ran.stdout

    def prompts(self, *flags):
        self.ralphkit("plan", *flags)
        texts = [file.read_bytes() for file in self.saved.iterdir()]
        for file in self.saved.iterdir():
            file.unlink()
        return texts

    def drift(self):
        return [finding["spec"] for finding in json.loads(self.ralphkit("drift", "--json"))["findings"]]

    def write(self, path, text):
        (self.root / path).write_bytes(text.encode())

    def edit(self, section, pattern, replacement):
        """The last match in the section."""
        *_, match = re.finditer(pattern, section.text)
        text = (self.root / section.file).read_text()
        at = text.index(section.text)
        self.write(section.file, text[: at + match.start()] + match.expand(replacement) + text[at + match.end() :])


def rewrapped(text):
    document = Document.parse(text)
    lines = list(document.lines)
    for token in reversed(document.tokens):
        place = slice(span(token).start, span(token).stop)
        prose = "".join(lines[place]) if token.type == "paragraph_open" and token.level == 0 else "|"
        if "|" not in prose:
            wrapped = textwrap.fill(prose, 50, break_long_words=False, break_on_hyphens=False)
            # A line that comes to start like a list or a heading would change the Markdown itself.
            lines[place] = [re.sub(r"\n(?=[-+*>#=<]|\d+[.)])", " ", wrapped) + "\n"]
    return "".join(lines)


def with_other_bullets(text):
    document = Document.parse(text)
    items = {span(token).start for token in document.tokens if token.type == "list_item_open"}
    return "".join(re.sub(r"^(\s*)[-*] ", r"\1+ ", s) if n in items else s for n, s in enumerate(document.lines))


def planning(trial):
    full = trial.prompts()
    everything, sections = b"".join(full).decode(), list(trial.specs.sections.values())
    shown = sum(section.text in everything for section in sections)
    print(f"{len(trial.specs.files)} files; {shown} of {len(sections)} sections shown, in {len(full)} sessions")
    print(f"largest prompt: {max(map(len, full)) / BYTES_PER_TOKEN / Limits().prompt:.0%} of the budget")
    by_size = sorted(sections, key=lambda section: len(section.text))
    for name, section in (("median", by_size[len(sections) // 2]), ("longest", by_size[-1])):
        trial.edit(section, r"[A-Za-z]{3,}", "altered")
        share = sum(map(len, trial.prompts("--changed"))) / sum(map(len, full))
        print(f"a word changed in the {name} section: {share:.2%} of the full plan's bytes")
    trial.specs = Specs.load(trial.root, "specs")


def layouts(trial):
    changes = {
        "re-wrapped": rewrapped,
        "CRLF and a byte order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        "other bullets": with_other_bullets,
    }
    for name, change in changes.items():
        altered = [spec for spec in trial.specs.files if change(spec.text) != spec.text]
        for spec in altered:
            trial.write(spec.path, change(spec.text))
        print(f"{name}, {len(altered)} files: {len(trial.drift())} findings")
        trial.git("restore", ".")
    (trial.root / "specs/moved").mkdir()
    for number, spec in enumerate(trial.specs.files):
        (trial.root / spec.path).rename(trial.root / f"specs/moved/{number}.md")
    print(f"every file moved and renamed: {len(trial.drift())} findings")
    shutil.rmtree(trial.root / "specs/moved")
    trial.git("restore", ".")


def edits(trial):
    changes = {
        "word": (r"[A-Za-z]{3,}", r"\g<0>x"),
        "number": (r"(?<=[a-z] )\d+", r"\g<0>7"),
        "indent in code": (r"(?m)^```\w+\n.+\n(?= *\w)", r"\g<0> "),
    }
    for name, (pattern, replacement) in changes.items():
        fit = [
            section
            for spec in trial.specs.files
            for section in spec.sections
            if re.search(pattern, section.text.partition("\n")[2]) and spec.text.count(section.text) == 1
        ]
        chosen = random.Random(0).sample(fit, min(EDITS, len(fit)))
        for section in chosen:
            trial.edit(section, pattern, replacement)
        found, wanted = set(trial.drift()), {section.ref for section in chosen}
        print(f"{name} changed in {len(wanted)} sections: {len(found & wanted)} found, {len(found - wanted)} others")
        trial.git("restore", ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), sys.argv[1])
        for part in (planning, layouts, edits):
            part(trial)
