"""Node: the package's own scripts, run by its own package manager."""

import re

from ralphkit.languages.preset import Survey, Toolchain
from ralphkit.project.settings.keys import Gate

_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# Not `npm ci` and the like: they refuse a manifest that an agent has edited, and with CI=1 so do pnpm and yarn.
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


def toolchain(survey: Survey) -> Toolchain:
    scripts = {name: str(script) for name, script in survey.data("package.json", "scripts").items() if script}
    dependencies = {*survey.data("package.json", "dependencies"), *survey.data("package.json", "devDependencies")}
    named = str(survey.data("package.json").get("packageManager")).partition("@")[0]
    locked = (_MANAGERS[name] for name in survey.find(*_MANAGERS))
    manager = named if named in _INSTALL else next(locked, "npm")

    def script(*names: str) -> str | None:
        return next((f"{manager} run {name}" for name in names if name in scripts), None)

    writers = [name for name in ("format:fix", "format", "fmt") if "check" not in scripts.get(name, "")]
    has_typescript = "typescript" in dependencies and survey.find("tsconfig.json")
    commands = {
        "lint": script("lint") or ("eslint ." if survey.find("eslint.config.*", ".eslintrc*") else None),
        "types": script("typecheck", "type-check", "check-types") or ("tsc --noEmit" if has_typescript else None),
        "tests": _tests(manager, scripts.get("test", ""), dependencies),
    }
    checks_markdown = any(re.search(r"prettier.* (--check|-c|-l)\b", script) for script in scripts.values())
    return Toolchain(
        setup=[_INSTALL[manager]],
        fix=list(filter(None, [script(*writers)])),
        gates=[Gate(command, role) for role, command in commands.items() if command],
        notes=[_PRETTIER_NOTE] * checks_markdown,
        advice=[
            f"Declare each dependency in package.json, for {manager}. `node_modules/.bin` is on your PATH.",
            *([f"Run the tests with `{manager} run test`."] if commands["tests"] else []),
        ],
    )


def _tests(manager: str, script: str, dependencies: set[str]) -> str | None:
    if not script or "no test specified" in script:
        return None
    run = f"{manager} run test"
    with_flags = f"{run} --" if manager == "npm" else run
    if re.search(r"[;&|]|--(test-)?reporter", script):  # More flags could reach the wrong command, or clash.
        return run
    if re.match(r"node\b.* --test(?= |$)", script):  # Node reads no flag after a file's name.
        return re.sub(r" --test(?= |$)", f" --test {_NODE_REPORTERS}", script, count=1)
    if re.search(r"\bvitest\b", script):
        return f'{with_flags} --reporter=default --reporter=junit --outputFile.junit="$RALPHKIT_JUNIT"'
    if re.search(r"\bjest\b", script) and "jest-junit" in dependencies:
        return f'JEST_JUNIT_OUTPUT_FILE="$RALPHKIT_JUNIT" {with_flags} --reporters=default --reporters=jest-junit'
    return run
