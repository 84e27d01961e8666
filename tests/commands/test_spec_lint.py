"""`spec --check` and `spec --index`."""

import pytest

SOUND = """# App

See [the part](#part), [more](<my more.md#más>), [code](../ralphkit.yaml) and [the web](https://example.com/x).

## Part

Acceptance: `[x](gone.md)` and `TODO` are printed.

```
# Part
TBD [x](gone.md)
```
"""


@pytest.fixture(autouse=True)
def specs(repo):
    repo.configure(limits={"prompt": 1000})
    more = "# Más\n\nWHEN it starts THEN it SHALL greet.\n"
    repo.write({"specs/app.md": SOUND, "specs/my more.md": more, "specs/README.md": "app.md, [more](my%20more.md)"})


def findings(repo):
    found = repo.run("spec", "--check", "--json", code=1).json["findings"]
    return [(each["kind"], each["path"].removeprefix("specs/"), each["line"]) for each in found]


def test_sound_specs_pass_with_no_agent(repo):
    assert repo.run("spec", "--check").out == "2 specs, no faults.\n"
    assert repo.prompts == []


@pytest.mark.parametrize(
    ("text", "kind", "line"),
    [
        ("One\nand [two](gone.md).", "dead_link", 15),
        ("![x](app.md#nowhere)", "dead_link", 14),
        ("[x]: gone.png", "dead_link", 14),
        ("## part", "repeated_heading", 14),
        ("## Long\n" + "word " * 400, "too_large", 14),
        ("The limit is TBD.", "tbd", 14),
    ],
)
def test_each_fault_is_found_at_its_line_however_the_file_was_saved(repo, text, kind, line):
    repo.write({"specs/app.md": f"\ufeff{SOUND}\n{text}".replace("\n", "\r\n").encode()})
    assert findings(repo) == [(kind, "app.md", line)]


def test_index_adds_what_the_table_lacks_drops_what_has_gone_and_keeps_peoples_text(repo):
    before = repo.read("specs/README.md")
    repo.write({"specs/deep/new.md": "# New\n\nIt is new.", "specs/old.md": "# Old\n\nAcceptance: none."})
    assert findings(repo) == [
        ("no_criteria", "deep/new.md", None),
        ("unlisted", "deep/new.md", None),
        ("unlisted", "old.md", None),
    ]
    repo.run("spec", "--index")
    (repo.root / "specs/old.md").unlink()
    assert ("dead_link", "README.md", 6) in findings(repo)
    repo.run("spec", "--index")
    table = "| Spec | Topic | Also called | Code |\n| --- | --- | --- | --- |\n"
    assert repo.read("specs/README.md") == f"{before}\n\n{table}| [deep/new.md](deep/new.md) | It is new |  |  |\n"
    assert "up to date" in repo.run("spec", "--index").out


def test_index_drops_no_row_that_a_person_typed(repo):
    cells = ["[A](/specs/app.md)", "[Web](https://example.com/x.md)", "my more.md", "[empty.md](empty.md)", "later.md"]
    rows = "".join(f"| {cell} | Mine | x | x |\n" for cell in cells)
    text = f"| File | Owner |\n|-|-|\n\n| Spec | Topic | Also called | Code |\n|-|-|-|-|\n{rows}"
    repo.write({"specs/README.md": text, "specs/empty.md": ""})
    assert "up to date" in repo.run("spec", "--index").out


def test_a_readme_that_can_take_no_table_is_named(repo):
    repo.write({"specs/README.md": "```\nOpen"})
    assert "never closed" in repo.run("spec", "--index", code=1).err
