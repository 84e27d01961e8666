from textwrap import dedent

import pytest

from ralphkit.languages import PRESETS, grammar_of
from ralphkit.languages.syntax.mutants import joined, mutants_of
from ralphkit.languages.syntax.single_tests import without_tests
from ralphkit.languages.syntax.tokens import is_same_code

SAMPLES = {
    "a.py": """
        def fee(total, é="é"):
            if total < 0:
                raise ValueError("below " + str(0))
            if total == 9:
                return total
            note(total)
            return total + 2
    """,
    "a.js": """
        function fee(total, é = "é") {
          if (total < 0) throw new Error("below 0");
          if (total === 9) { return total; }
          note(total);
          return total + 2;
        }
    """,
    "a.go": """
        package fee
        func Fee(total int) int {
            if total < 0 { panic("below 0") }
            if total == 9 { return total }
            note(total)
            return total + 2
        }
    """,
    "a.rs": """
        fn fee(total: i32) -> i32 {
            if total < 0 { panic!("below 0"); }
            if total == 9 { return total; }
            note(total);
            total + 2
        }
    """,
    "a.c": """
        int fee(int total) {
            if (total < 0) error("below 0");
            if (total == 9) { return total; }
            note(total);
            return total + 2;
        }
    """,
    "A.java": """
        class A { int fee(int total) {
            if (total < 0) throw new Error("below 0");
            if (total == 9) { return total; }
            note(total);
            return total + 2;
        } }
    """,
    "a.rb": """
        def fee(total)
          raise ArgumentError, "below 0" if total < 0
          return total if total == 9
          note(total)
          total + 2
        end
    """,
}
SAMPLES |= {"a.ts": SAMPLES["a.js"], "a.tsx": SAMPLES["a.js"], "a.cpp": SAMPLES["A.java"].replace("} }", "} };")}


def mutants(name, text, lines=range(100)):
    return mutants_of(grammar_of(name), dedent(text), lines)


def faults(name, text, lines=range(100)):
    return [mutant.fault for mutant in mutants(name, text, lines)]


def test_every_language_with_a_preset_has_a_sample():
    assert len({grammar_of(name).name for name in SAMPLES} - {"typescript", "tsx", "cpp"}) == len(PRESETS)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_of_fault_is_made_and_every_mutant_parses(name):
    found = faults(name, SAMPLES[name])
    assert {
        *("`total + 2` with `-` for `+`", "`total < 0` with `<=` for `<`", "the condition `total < 0` negated"),
        *("`note(total)` dropped", "`2` changed to `3`"),
    } <= set(found)
    dropped = [fault for fault in found if fault.endswith("dropped")]
    assert len(dropped) == 3
    assert [sum(words in fault for fault in dropped) for words in ("below", "return total")] == [1, 1]
    assert sum("below" in fault for fault in found) == 1
    for mutant in mutants(name, SAMPLES[name]):
        text = mutant.applied_to(dedent(SAMPLES[name]))
        assert not is_same_code(grammar_of(name), dedent(SAMPLES[name]), text), mutant
        assert not grammar_of(name).parse(text).find(kind="ERROR"), text
        if name == "a.py":
            compile(text, name, "exec")


def test_exits_are_dropped_together_though_one_is_inside_another():
    text = "function f(a) { if (a) return () => { throw a; }; g('é'); if (a) throw a; h(); }"
    exits = [mutant for mutant in mutants("a.js", text) if mutant.drops_an_exit]
    dropped = grammar_of("a.js").dropped
    outer, last = (dropped.replace("{}", each) for each in ("return () => { throw a; };", "throw a;"))
    assert len(exits) == 3
    assert joined(text, exits).applied_to(text) == f"function f(a) {{ if (a) {outer} g('é'); if (a) {last} h(); }}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def f(rows):\n    if not rows:\n        return None\n    return g(rows)\n"),
        ("a.js", "function f(rows) { if (!rows) { return ''; } return g(rows); }"),
        ("a.rb", "def f(rows)\n  return [] if rows.empty?\n  g(rows)\nend\n"),
    ],
)
def test_a_guard_that_returns_nothing_is_dropped_and_not_negated(name, text):
    [fault] = faults(name, text)
    assert fault.endswith("dropped")


def test_a_guard_whose_condition_alone_has_changed_is_dropped():
    text = "function f(a) {\n  if (!isFinite(a)) {\n    return null;\n  }\n  return g(a);\n}\n"
    assert faults("a.js", text, [2]) == ["`return null;` dropped"]
    assert faults("a.js", text, [1, 5]) == []


def test_only_the_given_lines_are_mutated():
    assert faults("a.py", SAMPLES["a.py"], [8]) == ["`total + 2` with `-` for `+`", "`2` changed to `3`"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", '"""A docstring."""\nimport os\n__all__ = ["f"]\n@cache(3)\ndef f(a: Literal[1]):\n    return a\n'),
        ("a.py", 'def f(a):\n    log.info("a %s", a + 1)\n    assert a > 1\n    return a\n'),
        ("a.py", 'import sys\nif __name__ == "__main__":\n    sys.exit(1)\n'),
        ("a.ts", 'import a from "a";\nconst b = require("b");\ntype T = "c" | 1;\nexport * from "d";\n'),
        ("a.js", "f();\nif (import.meta.vitest) { it('a', () => { expect(f(1)).toBe(2); }); }\n"),
        ("a.rs", "#[cfg(test)]\nmod tests {\n    fn helper() -> bool { 1 + 1 == 2 }\n}\n"),
        ("a.rs", "fn f(a: A) { if let B = a { g } }\n"),
        ("a.go", 'package a\nimport "fmt"\n'),
    ],
)
def test_what_no_test_should_have_to_notice_is_spared(name, text):
    assert faults(name, text) == []


@pytest.mark.parametrize(
    ("new", "is_same"),
    [
        ("def f(a):\n    '''Words.'''\n    if a:  # Why.\n        g(\n  'x y',\n)\n    h()\n", True),
        ('def f(a):\n    if a:\n        g("x y")\n        h()\n', False),
        ('def f(a):\n    if a:\n        g("x  y")\n    h()\n', False),
    ],
)
def test_layout_and_comments_are_no_code(new, is_same):
    assert is_same_code(grammar_of("a.py"), 'def f(a):\n    if a:\n        g("x y")\n    h()\n', new) == is_same


@pytest.mark.parametrize(
    ("name", "before", "test", "after", "id"),
    [
        ("a.py", "def test_a():\n    a()", "\n\n\n# Why.\n@mark\ndef test_b(n):\n    b()", "\n", "m::test_b[1]"),
        ("a.py", "class T:\n    ", "def test_b(self):\n        b()\n\n    ", "def test_a(self): a()\n", "m.T::test_b"),
        ("a.js", "test('b', a);", "\n\ntest('it\\'s b', () => { b(); });", "\n", "a.js::suite it's b"),
        ("a.go", "package a", "\n\nfunc TestB(t *T) { b() }", "\n\nfunc TestBig(t *T) {}\n", "a::TestB/case"),
        ("a.rs", "#[test]\nfn a() {}", "\n\n#[test]\n#[should_panic]\nfn b() {}", "\n", "tests::b"),
        ("A.java", "class A {\n  @Test void a() {}", "\n  @Test void b() {}", "\n}\n", "A::b()"),
        ("a.rb", "describe A do\n  it 'a' do\n  end", "\n\n  it 'is b' do\n    b\n  end", "\nend\n", "a.rb::A is b"),
    ],
)
def test_one_test_is_taken_out_of_its_file(name, before, test, after, id):
    assert without_tests(grammar_of(name), before + test + after, [id]) == before + after
    assert without_tests(grammar_of(name), before + test + after, [id, "another"]) is None
