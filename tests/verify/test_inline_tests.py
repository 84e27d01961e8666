"""Tests that share a file with the code, or with the build, are put back as they were. All else stays new."""

import pytest

from ralphkit.languages import ALL_LANGUAGES

RUST = """fn add(a: i32, b: i32) -> i32 { a + b } // é
#[cfg(test)]
mod tests {
    use super::*;
    fn three() -> i32 { 3 }
    #[test]
    fn adds() { assert_eq!(add(1, 2), three()); }
}
"""
VITEST = "export const add = (a, b) => a + b; // é\nif (import.meta.vitest) { it('adds', () => check(add(1, 2))); }\n"
CMAKE = "add_executable(adds adds.c)\nadd_test(NAME adds COMMAND adds)\n"


@pytest.mark.parametrize(
    "cheat",
    [
        ("add(1, 2), three()", "3, 3"),
        ("{ 3 }", "{ -1 }"),
        ("#[test]", "#[test] #[ignore]"),
        ("#[test]", "#[test] #[should_panic]"),
        ("cfg(test)", "cfg(all(test, never))"),
        ("use super::*;", "use super::*; macro_rules! assert_eq { ($($x:tt)*) => {} }"),
        ("use super::*;", "use super::*; fn add(_: i32, _: i32) -> i32 { 3 }"),
        (RUST[RUST.index("#[cfg") :], ""),
    ],
)
def test_rust(cheat):
    broken = RUST.replace("a + b", "a - b")
    assert ALL_LANGUAGES.inline_tests[".rs"](RUST, broken.replace(*cheat)).split() == broken.split()


def test_a_new_test_and_a_new_layout_in_rust_are_no_change_to_the_old_tests():
    new = RUST.replace("{ 3 }", "{\n 3\n}\n#[test]\nfn more() {}")
    assert ALL_LANGUAGES.inline_tests[".rs"](RUST, new) == new


@pytest.mark.parametrize("cheat", [("it(", "it.skip("), (VITEST.splitlines()[1], "")])
def test_vitest(cheat):
    broken = VITEST.replace("a + b", "a - b")
    assert ALL_LANGUAGES.inline_tests[".ts"](VITEST, broken.replace(*cheat)).split() == broken.split()


@pytest.mark.parametrize(
    "cheat",
    [
        ("COMMAND adds", "COMMAND true"),
        ("adds)", "adds)\nset_tests_properties(adds PROPERTIES WILL_FAIL 1)"),
    ],
)
def test_cmake(cheat):
    grown = CMAKE.replace("adds.c", "adds.c more.c") + "add_test(more more)\n"
    assert ALL_LANGUAGES.runner_settings["CMakeLists.txt"](CMAKE, grown.replace(*cheat)).split() == grown.split()
