"""Sets a JavaScript or TypeScript project up to run its own scripts with its own package manager."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ralphkit.languages.manifest_tables import dependency_entries
from ralphkit.languages.monorepo import gate_in, paths_of
from ralphkit.languages.node.installing import installation, manager_of, members_of
from ralphkit.languages.node.runners import reporting
from ralphkit.languages.node.scripts import (
    BROWSER,
    INSTALL,
    MANAGERS,
    is_beyond_a_gate,
    scripts_of,
    steps_behind,
    steps_of,
    through_scripts,
)
from ralphkit.languages.preset import Preset, SuggestedGate, Toolchain, with_report
from ralphkit.languages.survey import Survey

_MANIFEST = "package.json"
_TESTS = ("*.test.*", "*.spec.*", "test.*", "test/*", "tests/*", "*/test/*", "*__tests__/*")
_CHECKS = {"lint": ("lint",), "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc")}
_LINTER = re.compile(r"\S*(lint|prettier|standard)\S*|xo|biome|tsd")
_BROWSER_NOTE = "`{}` needs a browser, so no gate runs it. If you have one, add that to `gates`."
_FORMATTER_NOTE = "{} also checks the steering files, which agents may not reformat. List {} in {}."


def _toolchain(survey: Survey) -> Toolchain:
    manager, scripts, chain = manager_of(survey), scripts_of(survey), installation(survey)
    formats = (it for it in ("format:fix", "format", "fmt") if it in scripts and "check" not in scripts[it])
    chain.fix += [_sparing_steering(f"{manager} run {name}", survey) for name in formats][:1]
    chain.members = members_of(survey)
    checks, packages = list(_checks(survey, manager)), list(_package_gates(survey, manager, chain.members))
    tests = _tests(survey, manager)
    others = tuple(gate.name.removesuffix(" tests") + "/" for gate in packages)
    has_own_tests = any(not name.startswith(others) for name in survey.find(*_TESTS))
    # A script at the root may only call those of the packages.
    is_needed = tests and (not packages or (has_own_tests and tests.only))
    chain.gates = [*checks, *([tests] if tests and is_needed else []), *packages]
    # An install without arguments is what `setup` has just done.
    chain.setup += (it for it in _left_out(tests, survey, INSTALL) if it.split()[0] not in MANAGERS or it.split()[2:])
    chain.notes += map(_BROWSER_NOTE.format, _left_out(tests, survey, BROWSER))
    chain.notes += _formatter_notes(survey)
    manifests = (survey.data(posixpath.join(folder, _MANIFEST)) for folder in ("", *chain.members))
    chain.shy_of_hidden_folders += sorted(
        {"express", "send"} & {it for each in manifests for it in dependency_entries(each)}
    )
    chain.advice.append(f"Declare each dependency in package.json, for {manager}. `node_modules/.bin` is on your PATH.")
    chain.advice += [f"Run the tests with `{manager} run test`{' in a package' * bool(packages)}."] * chain.has_tests
    return chain


def _checks(survey: Survey, manager: str) -> Iterator[SuggestedGate]:
    scripts = scripts_of(survey)
    has_typescript = "typescript" in dependency_entries(survey.data(_MANIFEST))
    linting = list(filter(_lints, _test_steps(survey)))
    without_a_script = {
        "lint": ("eslint .", survey.find("eslint.config.*", ".eslintrc*") and not (survey.has_ci or linting)),
        "types": (
            "tsc --noEmit",
            has_typescript and survey.enforces(r"((yarn|pnpm) )?tsc( --noEmit)?$", "tsconfig.json"),
        ),
    }
    for role, names in _CHECKS.items():
        run = (it for it in names if it in scripts and (not survey.has_ci or survey.runs(rf"\w+( run)?( -\S+)* {it}")))
        commands = [f"{manager} run {name}" for name in run][:1]
        if not commands and without_a_script[role][1]:
            commands = [without_a_script[role][0]]
        if role == "types" and commands and _tests_need_a_build(survey):  # Their imports have no types before it.
            commands.insert(0, f"{manager} run build")
        if role == "lint":
            commands += [step for step in linting if not (commands and step.endswith(" lint"))]
        if commands:
            yield SuggestedGate(" && ".join(_sparing_steering(each, survey) for each in commands), role)


def _tests(survey: Survey, manager: str) -> SuggestedGate | None:
    steps = _test_steps(survey)
    others = [step for step in steps if not (_lints(step) or re.match(r"echo |exit |true$", step))]
    in_a_browser = [step for step in others if any(map(BROWSER.search, steps_behind(step, survey)))]
    testing = [step for step in others if not is_beyond_a_gate(step, survey)]
    if not any(reporting(step, survey) for step in testing):  # The browser's tests may be all that there are.
        testing = [step for step in others if step in (*testing, *in_a_browser)]
    if not testing:
        return None
    # A linter that failed in the same gate would leave it without a report.
    script = f"{manager} run test" if testing == steps else " && ".join(testing)
    gate = with_report(script, partial(reporting, survey=survey)) or SuggestedGate(script)
    gate = replace(gate, inline_tests=survey.mentions("includeSource", "vite*.config.*"))
    return gate.after(f"{manager} run build && ") if _tests_need_a_build(survey) else gate


def _test_steps(survey: Survey) -> list[str]:
    return steps_of(scripts_of(survey).get("test", ""))


def _left_out(tests: SuggestedGate | None, survey: Survey, kind: re.Pattern[str]) -> list[str]:
    """Return the steps of this kind that the `test` script runs, and its gate does not."""
    kept = list(steps_behind(tests.run, survey)) if tests else []
    return [step for step in steps_behind("npm test", survey) if kind.search(step) and step not in kept]


def _lints(step: str) -> bool:
    words = [word for word in step.split() if word not in (*MANAGERS, "run", "npx", "-s", "--silent")]
    return bool(words and _LINTER.fullmatch(words[0])) and "&&" not in step


def _is_built(survey: Survey) -> bool:
    """Say whether the files that other code imports from a package come from its `build` script."""
    manifest = survey.data(_MANIFEST)
    entries = re.findall(r'"([^"*]+\.[cm]?js)"', json.dumps([manifest.get("exports"), manifest.get("main")]))
    return "build" in scripts_of(survey) and bool(entries) and not any(map(survey.has, entries))


def _tests_need_a_build(survey: Survey) -> bool:
    scripts, name = scripts_of(survey), re.escape(str(survey.data(_MANIFEST).get("name")))
    builds_itself = re.search(r"\b(build|tsc)\b", scripts.get("pretest", "") + " " + scripts.get("test", ""))
    imports = rf"""(from |require\()['"]((\.\./)+(dist|build)\b.*|{name}|\.\./?)['"]"""
    return _is_built(survey) and not builds_itself and survey.mentions(imports, *_TESTS)


def _package_gates(survey: Survey, manager: str, folders: list[str]) -> Iterator[SuggestedGate]:
    packages = {folder: survey.inside(folder) for folder in folders}
    by_name = {str(package.data(_MANIFEST).get("name")): folder for folder, package in packages.items()}
    needs = {
        folder: [by_name[name] for name in dependency_entries(package.data(_MANIFEST)) if name in by_name]
        for folder, package in packages.items()
    }
    # A package often has its neighbours' `test` script before it has any test.
    for folder in [folder for folder in folders if packages[folder].find(*_TESTS)] or folders:
        if gate := _tests(packages[folder], manager):
            built = [
                each for each in _in_building_order(folder, needs, []) if each != folder and _is_built(packages[each])
            ]
            for each in reversed(built):
                gate = gate.after(f"{_build_of(each, folder, manager)} && ")
            yield gate_in(folder, gate, paths_of(folder, needs), PRESET)


def _in_building_order(folder: str, needs: dict[str, list[str]], seen: list[str]) -> Iterator[str]:
    if folder not in seen:
        seen.append(folder)
        yield from (each for needed in needs[folder] for each in _in_building_order(needed, needs, seen))
        yield folder


def _build_of(package: str, here: str, manager: str) -> str:
    flag = {"npm": "--prefix", "pnpm": "--dir"}.get(manager, "--cwd")
    return f"{manager} {flag} {shlex.quote(posixpath.relpath(package, here))} run build"


def _sparing_steering(command: str, survey: Survey) -> str:
    """Return a command whose calls of Prettier on the whole project leave the steering files out."""

    def sparing(call: str) -> SuggestedGate | None:
        reaches_them = survey.steering and re.match(r"""prettier\b.* ['"]?(\.|\*\S*)['"]?( |$)""", call)
        return SuggestedGate(f"{call} {shlex.join(f'!{each}' for each in survey.steering)}") if reaches_them else None

    changed = with_report(command, lambda call: through_scripts(call, survey, sparing))
    return changed.run if changed else command


def _formatter_notes(survey: Survey) -> Iterator[str]:
    steering, scripts = ", ".join(survey.steering), "\n".join(scripts_of(survey).values())
    if steering and re.search(r"""(?m)prettier.* (--check|-c|-l) ['"]?[.*]""", scripts):
        yield _FORMATTER_NOTE.format("Prettier", steering, ".prettierignore, for your own CI")
    if steering and not survey.is_new and re.search(r"biome (check|ci)\b", scripts):
        yield _FORMATTER_NOTE.format("Biome", steering, "biome.json as files to leave out")


PRESET = Preset((_MANIFEST,), _toolchain, MANAGERS, reporting=reporting, programs="node_modules/.bin")
