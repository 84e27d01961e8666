import pytest


def traced(repo, *args, **options):
    return {
        each["spec"].partition("#")[2]: each for each in repo.run("trace", "--json", *args, **options).json["sections"]
    }


def test_a_section_leads_to_its_items_commits_files_and_tests(built):
    one = traced(built, "specs/app.md#one")["one"]
    assert one["items"] == [{"id": "R1", "title": "One", "state": "done"}]
    assert one["commits"] == [{"commit": built.git("log", "--format=%H", "--", "R1.txt"), "subject": "One"}]
    assert (one["files"], one["tests"], one["state"], one["audited"]) == (["R1.txt"], ["test_R1.py"], "built", True)
    assert one["commits"][0]["commit"][:7] in built.run("trace", "specs/app.md#one").out


def test_a_file_or_an_item_leads_back_to_its_sections(built):
    assert [list(traced(built, name)) for name in ("R2.txt", "test_R1.py", "R2")] == [["two"], ["one"], ["two"]]
    assert list(traced(built, "../R2.txt", cwd="specs")) == ["two"]
    assert "No section is linked" in built.run("trace", "ralphkit.yaml").out
    assert "Did you mean `two`?" in built.run("trace", "specs/app.md#tow", code=1).err
    assert "no section, file or item" in built.run("trace", "nothing.py", code=1).err


def test_links_outlast_pruning_and_a_move(built):
    built.run("plan", "--prune")
    built.git("mv", "specs/app.md", "specs/moved.md")
    one = traced(built, "specs/moved.md#one")["one"]
    assert ([item["id"] for item in one["items"]], len(one["commits"]), one["state"]) == (["R1"], 1, "built")


@pytest.mark.slow
def test_the_table_tells_built_pending_drifted_and_untested_apart(built):
    built.write({"specs/app.md": built.read("specs/app.md") + "\n## Three\n\nThird.\n\n## Four\n\nFourth.\n"})
    built.roles(plan="add Three three; add Four four")
    built.run("build", "-n", "1", code=3)
    built.edit("specs/app.md", "Second.", "Other.")
    rows = [line.partition("#")[2].split() for line in built.run("trace").out.splitlines()[1:6]]
    assert rows == [
        ["app", "planned"],
        ["one", "built", "1", "1", "no", "R1"],
        ["two", "drifted", "1", "1", "no", "R2"],
        ["three", "built", "1", "no", "test", "no", "R3"],
        ["four", "pending", "R4"],
    ]
