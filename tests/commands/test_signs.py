def warnings(repo):
    return [(each["kind"], each["path"], each["line"]) for each in repo.run("signs", "--json").json["warnings"]]


def test_a_path_gets_the_signs_from_the_root_down(repo):
    repo.write({"AGENT.md": "Root.", "a/CLAUDE.md": "Outer.", "a/b/AGENT.md": "Inner.", "c/AGENT.md": "Other."})
    shown = repo.run("signs", "b/new.py", "--json", cwd="a").json["signs"]
    assert [sign["text"] for sign in shown] == ["Root.", "Outer.", "Inner."]
    assert "c/AGENT.md" in repo.run("signs").out


def test_add_extends_the_folders_own_sign_once(repo):
    repo.write({"a/AGENTS.md": b"Old\r\nrules", "b/x": ""})
    for folder in ("a", "a", "b"):
        repo.run("signs", "add", folder, "Use {{ tabs }}.")
    assert repo.read("a/AGENTS.md") == "Old\r\nrules\r\n- Use {{ tabs }}.\r\n"
    assert repo.read("b/AGENT.md") == "- Use {{ tabs }}.\n"


def test_add_refuses_a_folder_that_is_missing_or_outside(repo):
    assert "not a folder" in repo.run("signs", "add", "typo", "Text", code=1).err
    assert "outside the project" in repo.run("signs", "add", "../outside", "Text", code=1).err


def test_add_refuses_a_folder_whose_sign_no_session_would_read(repo):
    repo.commit({".gitignore": "out/\nprivate/AGENT.md\n", "out/x": "", "private/x": "", "node_modules/x": ""})
    for folder in (".git", "out", "node_modules"):
        assert "would not be read" in repo.run("signs", "add", folder, "Use tabs.", code=1).err
        assert not repo.has(f"{folder}/AGENT.md")
    repo.run("signs", "add", "private", "Use tabs.")
    assert "private/AGENT.md" in repo.run("signs").out


def test_signs_that_add_up_to_more_than_the_budget_are_named(repo):
    repo.configure(limits={"signs": 100})
    repo.write({"AGENT.md": "x" * 200, "a/AGENT.md": "y" * 200, "b/AGENT.md": "Short."})
    assert warnings(repo) == [("budget", "a/AGENT.md", None)]


def test_a_rule_that_already_applies_is_a_repeat(repo):
    rule = "Never log a password here"
    repo.write({"a/AGENT.md": f"- {rule}.", "a/b/AGENT.md": f"# B\n* {rule.lower()}", "c/AGENT.md": f"{rule}!"})
    assert warnings(repo) == [("repeat", "a/b/AGENT.md", 2)]


def test_paths_that_are_gone_are_named_and_lookalikes_are_not(repo):
    sign = """\
        See `src/here.py`, `here.py` and specs/app.md. Output goes to `dist/`.
        Use `os.path` and/or Node.js, `src/**/*.py` and https://example.com/a/b.html.
        See `src/gone.py`.
        And lib/old/ too.
    """
    repo.write({"AGENT.md": sign, "src/here.py": "", ".gitignore": "dist/\n"})
    assert warnings(repo) == [("gone", "AGENT.md", 3), ("gone", "AGENT.md", 4)]


def test_a_dependencys_own_sign_is_none_of_the_projects(repo):
    repo.commit({"node_modules/left-pad/AGENT.md": "Theirs."})
    assert "No signs." in repo.run("signs").out
