import pytest

from ralphkit.errors import InputError
from ralphkit.project.settings.keys import Gate
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.settings.overrides import Overrides


@pytest.fixture
def load(folder):
    def load(text):
        folder.write({"ralphkit.yaml": text.encode()})
        return load_settings(folder.root)

    return load


@pytest.mark.parametrize(
    "text", ["gates: true", "gates: [true]", "\ufeffgates:\r\n- true\r\nfix:\r\n", "---\ngates:\n  - run: 'true' # ok"]
)
def test_every_way_to_write_a_gate(load, text):
    assert load(text).gates == (Gate("true"),)


def test_times_have_units_and_folders_one_spelling(load):
    settings = load("limits: {time: 1h 30m, idle: 0.5s, cost: 2.50}\nspecs: ./docs/specs/")
    assert (settings.limits.time, settings.limits.idle, settings.limits.cost) == (5400, 0.5, 2.5)
    assert settings.specs == "docs/specs"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("limits:\n  cost: 5\n  time: 30", 3, "90s, 30m"),
        ("limits:\n  cost: $5", 2, "a number"),
        ("limits:\n  cost: inf", 2, "limits.cost"),
        ("limits:\n  attempts: 0", 2, ">= 1"),
        ("limits:\n  atempts: 2", 2, "`attempts`?"),
        ("gates:\n  - a\n  - name: b", 3, "needs the key `run`"),
        ("gates:\n  - a\n  - {run: b, path: c}", 3, "`paths`?"),
        ("gates:\n  - echo a: b", 2, "put it in quotes"),
        ("gates: [a]\nfix: b\ngates: [c]", 3, "also set on line 1"),
        ("gates:\n\t- a", 2, "Indent with spaces"),
        ("fix: 'a\ngates: b", 1, "close every quote"),
        ("fix: a\ngates:\xa0b", 2, "no-break space"),
        ("Gates: a", 1, "`gates`?"),
        ("protect:\n  - a\n  - '[z-a]'", 3, "as in .gitignore"),
        ("protect:\n  - vendor: all", 2, "as in .gitignore"),
        ("fallback: {modle: a}", 1, "`model`?"),
        ("agents:\n  plan:\n    colour: a", 3, "The keys here are agent, model, command."),
        ("\nagent_args: [--max-turns 5]", 2, "[--max-turns, 5]"),
        ("models:\n  build: haiku, sonnet", 2, "[haiku, sonnet]"),
        ("fallback: [codex, gemini]", 1, "expected text or keys and values, got a list"),
        ("mcp:\n  a: {url: 'http://x', headers: {Key: Bearer\xa0k}}", 2, "the header `Key` has U+00A0"),
        ("mcp:\n  a: {url: 'http://x', headers: {Key: \u201ck\u201d}}", 2, "the header `Key` has U+201C"),
        ("mcp:\n  a: x\n  b:\n    command: y\nlimits: 1", 4, "The keys here are run, url"),
        ("prices:\n  a-5.1: {input: 1, output: 2}\n  a-5.2: {input: x, output: 2}", 3, "`prices.a-5.2.input`"),
        ("allow: '!'", 1, "as in .gitignore"),
        ("limits: {session: 0s}", 1, "above 0"),
        ("limits: &a {x: *a}", 1, "unknown key `x`"),
        ("- a", 1, "key: value"),
        ("\nplan: ../elsewhere.md", 2, "not inside the project"),
        ("\ncopy: [/etc/passwd]", 2, "not inside the project"),
    ],
)
def test_a_fault_is_named_with_its_line(load, text, line, words):
    with pytest.raises(InputError, match=f"^ralphkit.yaml:{line}: ") as raised:
        load(text)
    assert words in str(raised.value)


def test_flags_may_be_typed_as_on_a_command_line(load):
    assert load("agent_args: --name 'a b' -v").own_args == ("--name", "a b", "-v")
    with pytest.raises(InputError, match="quote that is not closed"):
        load("agent_args: --name 'a b")


def test_endless_nesting_is_refused(load):
    with pytest.raises(InputError, match="nested too deeply"):
        load("gates: " + "[" * 3000)


def test_the_model_flag_leaves_the_oracle_its_own(load):
    settings = Overrides(model="flag").applied_to(load("models: {plan: planner, oracle: wise}"))
    assert [settings.model_for(mode) for mode in ("plan", "build", "oracle")] == ["flag", "flag", "wise"]
