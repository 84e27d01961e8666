"""Describes JavaScript and TypeScript, whose preset runs the package's own scripts with its own package manager."""

import json
import re

from ralphkit.languages.language import Language
from ralphkit.languages.manifest_tables import dependency_entries, with_old_keys
from ralphkit.languages.preset import Preset, SuggestedGate, Survey, Toolchain
from ralphkit.system.shell_syntax import is_one_command

_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# Avoid `npm ci` and the like: they refuse a manifest that an agent has edited, and with CI=1 so do pnpm and yarn.
_INSTALL = {
    "npm": "npm install --no-audit --no-fund",
    "pnpm": "pnpm install --no-frozen-lockfile",
    "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    "bun": "bun install",
}
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout "
    '--test-reporter=junit --test-reporter-destination="$RALPHKIT_JUNIT"'
)
_PRETTIER_NOTE = (
    "Prettier checks Markdown, which agents may not reformat. "
    "List specs/, fix_plan.md, PROMPT_*.md and ralphkit.* in .prettierignore."
)


def _toolchain(survey: Survey) -> Toolchain:
    scripts = {name: str(script) for name, script in survey.data("package.json", "scripts").items() if script}
    dependencies = {*survey.data("package.json", "dependencies"), *survey.data("package.json", "devDependencies")}
    named = str(survey.data("package.json").get("packageManager")).partition("@")[0]
    locked = (_MANAGERS[name] for name in survey.find(*_MANAGERS))
    manager = named if named in _INSTALL else next(locked, "npm")

    def script(*names: str) -> str | None:
        return next((f"{manager} run {name}" for name in names if name in scripts), None)

    format_scripts = [name for name in ("format:fix", "format", "fmt") if "check" not in scripts.get(name, "")]
    has_typescript = "typescript" in dependencies and survey.find("tsconfig.json")
    commands = {
        "lint": script("lint") or ("eslint ." if survey.find("eslint.config.*", ".eslintrc*") else None),
        "types": script("typecheck", "type-check", "check-types") or ("tsc --noEmit" if has_typescript else None),
        "tests": _tests(manager, scripts.get("test", ""), dependencies),
    }
    checks_markdown = any(re.search(r"prettier.* (--check|-c|-l)\b", script) for script in scripts.values())
    return Toolchain(
        setup=[_INSTALL[manager]],
        fix=list(filter(None, [script(*format_scripts)])),
        gates=[SuggestedGate(command, role) for role, command in commands.items() if command],
        notes=[_PRETTIER_NOTE] * checks_markdown,
        advice=[
            f"Declare each dependency in package.json, for {manager}. `node_modules/.bin` is on your PATH.",
            *([f"Run the tests with `{manager} run test`."] if commands["tests"] else []),
        ],
    )


def _tests(manager: str, script: str, dependencies: set[str]) -> str | None:
    """Return the command of the tests gate, with a JUnit report where possible, or None if there is no test script."""
    if not script or "no test specified" in script:
        return None
    run = f"{manager} run test"
    with_flags = f"{run} --" if manager == "npm" else run
    # Added flags could reach the wrong command, or clash with the script's own reporter.
    if not is_one_command(script) or re.search(r"--(test-)?reporter", script):
        return run
    if re.match(r"node\b.* --test(?= |$)", script):  # Node reads no flag after a file's name.
        return re.sub(r" --test(?= |$)", f" --test {_NODE_REPORTERS}", script, count=1)
    if re.search(r"\bvitest\b", script):
        return f'{with_flags} --reporter=default --reporter=junit --outputFile.junit="$RALPHKIT_JUNIT"'
    if re.search(r"\bjest\b", script) and "jest-junit" in dependencies:
        return f'JEST_JUNIT_OUTPUT_FILE="$RALPHKIT_JUNIT" {with_flags} --reporters=default --reporters=jest-junit'
    return run


def _with_old_scripts(old: str, new: str) -> str:
    """Return a package.json with the scripts and the test runner's settings of its old text.

    A new script stays, unless npm runs it before or after an old one, as it does `pretest`.
    """
    before, after = (json.loads(text or "{}") for text in (old, new))
    known = before.get("scripts", {})
    added = {name: it for name, it in after.get("scripts", {}).items() if re.sub("^(pre|post)", "", name) not in known}
    merged = with_old_keys(before, after, "jest", "mocha", "ava", "lint-staged")
    merged |= {"scripts": added | known} if known or "scripts" in after else {}
    return new if merged == after else json.dumps(merged, indent=2)


LANGUAGE = Language(
    preset=Preset(("package.json",), _toolchain, installers=tuple(_INSTALL)),
    source_endings=(".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".svelte", ".vue"),
    manifests=("package.json",),
    lock_files=("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    dependency_readers={"package.json": lambda text: dependency_entries(json.loads(text))},
    dependency_folders=("node_modules",),
    vendored=("node_modules/", "*.min.js"),
    test_support=("__tests__/", "__snapshots__/"),
    runner_files=("vitest.config.*", "vitest.workspace.*", "vite.config.*", "jest.config.*", ".mocharc.*", ".npmrc"),
    runner_settings={"package.json": _with_old_scripts},
    hook_files=(".lintstagedrc*", "lint-staged.config.*", ".commitlintrc*", "commitlint.config.*"),
    interpreters=("node", "deno", "bun", "tsx"),
    launchers=("npx",),
    test_runners=("vitest", "jest", "mocha", "--test"),
    task_runners=dict.fromkeys(_INSTALL, "package.json"),
    test_words=("jest", "mocha"),
    test_compilers=(r"\btsc\b(?!.*noEmit)",),
    linter_words=("noEmit", "biome", "prettier"),
    compile_errors=(r"\bSyntaxError\b", r"error TS\d+", "Cannot find module"),
    program_folders=("node_modules/.bin",),
    download_caches=(".cache/node",),
    toolchain_folders=(".volta",),
    toolchain_variables=("NVM_DIR", "VOLTA_HOME"),
    registry_variables=("NPM_CONFIG_REGISTRY", "npm_config_registry", "COREPACK_NPM_REGISTRY"),
    certificate_variables=("NODE_EXTRA_CA_CERTS",),
    offline_variables={"npm_config_offline": "true"},
    installer_settings=(".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml"),
)
