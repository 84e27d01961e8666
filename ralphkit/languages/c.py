"""Describes C and C++, whose preset builds with CMake and tests with ctest."""

import re

from ralphkit.languages.language import Language
from ralphkit.languages.preset import PRIVATE_FOLDER, Preset, SuggestedGate, Toolchain, with_flags
from ralphkit.languages.survey import Survey
from ralphkit.languages.syntax.grammar import Grammar

_MANIFEST = "CMakeLists.txt"
# A `.h` file may be in either language, and the grammar of C++ reads both.
_CPP_ENDINGS = (".cc", ".cpp", ".cxx", ".h", ".hpp")
_ENDINGS = (".c", *_CPP_ENDINGS)
_BUILD = f"{PRIVATE_FOLDER}/cmake"
_REPORT = '--output-junit "$RALPHKIT_JUNIT"'
_TESTS_OPTION = re.compile(
    r"(?im)^\s*option\s*\(\s*((?:\w+?_)?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?)\s"
)
_OTHER_KINDS = re.compile(
    r"(?i)FUZZ|PERF|BENCH|CUDA|LONG|SLOW|EXTRA|INTEGRATION|NETWORK|SKIP|DISABLE|NO_|MODULE|INSTALL"
)
# A statement may hold quoted text, and brackets one level deep.
_STATEMENT = r'(?im)^[ \t]*({})\s*\(\s*((?:"(?:\\.|[^"\\])*"|\([^()]*\)|[^()"])*)\)'
_ADD_TEST = re.compile(_STATEMENT.format("add_test"))
_ADD_PROGRAM = re.compile(_STATEMENT.format("add_executable"))
_PROPERTIES = re.compile(_STATEMENT.format(r"set_tests_properties|set_property(?=\s*\(\s*TEST\b)"))


def _toolchain(survey: Survey) -> Toolchain:
    # In a project of another language, CMake usually builds an extension, which that language's tests cover.
    if survey.find("pyproject.toml", "setup.py", "Cargo.toml", "package.json") and not survey.runs("ctest"):
        return Toolchain()
    options = [name for name in _TESTS_OPTION.findall(survey.text(_MANIFEST)) if not _OTHER_KINDS.search(name)]
    configure = " ".join([f"cmake -S . -B {_BUILD}", *(f"-D{name}=ON" for name in dict.fromkeys(options))])
    build = f"cmake --build {_BUILD} --parallel 4"
    tests = f"ctest --test-dir {_BUILD} --output-on-failure"
    has_tests = survey.mentions(r"\b(enable_testing|add_test)\s*\(|include\s*\(\s*CTest", f"*{_MANIFEST}", "*.cmake")
    return Toolchain(
        # Configuring may download dependencies. The gate repeats it, so that a glob finds new files.
        setup=[configure],
        gates=[
            SuggestedGate(f"{configure} && {build} && {tests} {_REPORT}")
            if has_tests
            else SuggestedGate(f"{configure} && {build}", "types")
        ],
        advice=[f"List each new file and test in {_MANIFEST}.", f"Build with `{build}`, and test with `{tests}`."],
    )


def _reporting(command: str, _: Survey) -> SuggestedGate | None:
    run = with_flags(command, "ctest", _REPORT)
    return SuggestedGate(run) if run else None


def _with_old_tests(old: str, new: str) -> str:
    """Return a CMakeLists.txt in which the tests of its old text run the same programs, with the same rules."""
    tests = {_name_of(each): each for each in _ADD_TEST.finditer(old)}
    for pattern in (_ADD_TEST, _PROPERTIES):
        known = [each[2].split() for each in pattern.finditer(old)]
        for found in reversed(list(pattern.finditer(new))):
            if found[2].split() not in known and not tests.keys().isdisjoint(found[2].split()[:2]):
                was = [each[0] for each in pattern.finditer(old) if _name_of(each) == _name_of(found)]
                new = new[: found.start()] + "".join(was[:1]) + new[found.end() :]
    commands = {word for each in tests.values() for word in each[2].split()}
    programs = {_name_of(each): each for each in _ADD_PROGRAM.finditer(old) if _name_of(each) in commands}
    for found in reversed(list(_ADD_PROGRAM.finditer(new))):
        program = programs.get(_name_of(found))
        if program and any("test" in word.lower() for word in set(program[2].split()) - set(found[2].split())):
            new = new[: found.start()] + program[0] + new[found.end() :]
    removed = tests.keys() - set(map(_name_of, _ADD_TEST.finditer(new)))
    # A name with a variable in it means nothing outside its loop or its function.
    return "\n".join([new, *(tests[name][0] for name in sorted(removed) if "$" not in tests[name][0])])


def _name_of(statement: re.Match[str]) -> str:
    return next((word for word in statement[2].split() if word not in ("NAME", "TEST")), "")


def _grammar(name: str) -> Grammar:
    return Grammar(
        name=name,
        functions=("function_definition",),
        blocks=("compound_statement",),
        branches=("if_statement", "conditional_expression"),
        operations=("binary_expression", "assignment_expression"),
        raises=("throw_statement",) if name == "cpp" else (),
        numbers=("number_literal",),
        imports=("preproc_include",),
        dropped="{ if (0) { {} } }",
    )


LANGUAGE = Language(
    preset=Preset((_MANIFEST,), _toolchain, ("cmake",), reporting=_reporting),
    source_endings=_ENDINGS,
    runner_files=("CTestCustom.cmake*",),
    runner_settings={_MANIFEST: _with_old_tests},
    compile_errors=(rf"({'|'.join(map(re.escape, _ENDINGS))}):\d+(:\d+)?: (fatal )?error",),
    grammars={".c": _grammar("c"), **dict.fromkeys(_CPP_ENDINGS, _grammar("cpp"))},
)
