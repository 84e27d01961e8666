"""Tests that share a file with the code, or with the build, are put back as they were. All else stays new."""

import pytest

from ralphkit.languages import ALL_LANGUAGES

RUST = """//! ```
//! whole();
//! ```
/// Adds. é
fn add(a: i32, b: i32) -> i32 { a + b }
impl Sum {
    /// ```
    /// assert_eq!(Sum::new(), 0);
    /// ```
    fn new() {}
}
#[cfg(test)]
mod tests {
    use super::*;
    fn three() -> i32 { 3 }
    #[test]
    fn adds() { assert_eq!(add(1, 2), three()); }
}
"""
VITEST = "export const add = (a, b) => a + b; // é\nif (import.meta.vitest) { it('adds', () => check(add(1, 2))); }\n"
CMAKE = "add_executable(adds tests/adds.c)\nadd_test(NAME adds COMMAND adds)\n"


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
        ("use super::*;", "use super::*; use std::assert_ne as assert_eq;"),
        ("#[cfg(test)]", "#[cfg(test)] macro_rules! assert_eq { () => {} } #[cfg(test)]"),
        ("new(), 0", "new(), 1"),
        ("/// ```\n    /// assert", "/// ```ignore\n    /// assert"),
        ("//! whole();\n", ""),
        (RUST[RUST.index("#[cfg") :], ""),
    ],
)
def test_rust(cheat):
    broken = RUST.replace("a + b", "a - b")
    assert ALL_LANGUAGES.inline_tests[".rs"](RUST, broken.replace(*cheat)).split() == broken.split()


def test_a_new_layout_a_new_test_function_and_new_prose_in_rust_are_no_change_to_the_old_tests():
    new = RUST.replace("{ 3 }", "{\n 3\n}").replace("Adds.", "Sums.") + "#[test]\nfn more() {}"
    assert ALL_LANGUAGES.inline_tests[".rs"](RUST, new) == new


def test_a_file_that_is_a_test_module_is_put_back_whole():
    old = "use super::*;\nfn check() { assert!(works()) }\n#[test]\nfn a() { check() }"
    assert ALL_LANGUAGES.inline_tests[".rs"](old, old.replace("assert!(works())", "")) == old


def test_an_import_may_move_into_the_test_module():
    new = RUST.replace("use super::*;", "use super::*; use std::fmt;")
    assert "use std::fmt;" in ALL_LANGUAGES.inline_tests[".rs"](RUST.replace("/// Adds", "use std::fmt;\n///"), new)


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
    grown = "add_test(more more)\n" + CMAKE.replace("adds.c", "adds.c more.c")
    assert ALL_LANGUAGES.runner_settings["CMakeLists.txt"](CMAKE, grown.replace(*cheat)).split() == grown.split()


def test_a_test_program_of_cmake_keeps_its_source():
    assert ALL_LANGUAGES.runner_settings["CMakeLists.txt"](CMAKE, CMAKE.replace("adds.c", "empty.c")) == CMAKE
