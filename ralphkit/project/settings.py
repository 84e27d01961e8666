"""ralphkit.yaml. docs/settings.md explains each key."""

from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec.structs import replace

from ralphkit.errors import InputError, suggest
from ralphkit.events import EVENT_NAMES, STABLE_EVENTS
from ralphkit.project.files import as_spelled, read_text
from ralphkit.project.layout import find_plan, find_specs
from ralphkit.project.setting_values import Audit, Duration, Memory, Pattern, Variable
from ralphkit.project.typed_yaml import line_of, load_typed
from ralphkit.text import one_line

SETTINGS_FILE = "ralphkit.yaml"
_USUAL_TESTS = """
    test/ tests/ testdata/ __tests__/ __snapshots__/ conftest.py tests.py
    test_*.* *_test.* *.test.* *.spec.* *_spec.rb *Test.* *Tests.* *.snap
"""

Count = Annotated[int, msgspec.Meta(ge=1)]
Dollars = Annotated[float, msgspec.Meta(ge=0)]
BudgetInDollars = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Text = Annotated[str, msgspec.Meta(min_length=1)]


class _Keys(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Gate(_Keys, frozen=True):
    run: Text
    name: str = ""
    paths: tuple[Pattern, ...] = ()
    junit: str | None = None
    network: bool = False

    @property
    def title(self) -> str:
        return self.name or one_line(self.run, 60)


class Limits(_Keys, frozen=True):
    iterations: Count = 100
    attempts: Count = 3
    cost: BudgetInDollars = 25.0
    time: Duration = Duration("12h")
    tokens: Count | None = None
    item_cost: BudgetInDollars | None = None
    item_tokens: Count | None = None
    item_time: Duration | None = None
    session: Duration = Duration("30m")
    idle: Duration = Duration("10m")
    gate: Duration = Duration("15m")
    hook: Duration = Duration("2m")
    prompt: Count = 100_000
    context: Count = 160_000
    subagents: Annotated[int, msgspec.Meta(ge=1, le=100)] = 4
    signs: Count = 4_000
    progress: Count = 4_000
    change_files: Count = 1_000
    change_mb: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 10.0


class Price(_Keys, frozen=True):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Models(_Keys, frozen=True):
    plan: str | None = None
    build: str | None = None
    review: str | None = None
    oracle: str | None = None
    subagent: str | None = None


class Drift(_Keys, frozen=True):
    on_change: Literal["replan", "stop", "ignore"] = "replan"
    audit: Audit = Audit("end")


class SandboxSettings(_Keys, frozen=True):
    kind: Literal["auto", "bwrap", "docker", "podman", "none"] = "auto"
    image: Text | None = None
    network: bool = False
    env: tuple[Variable, ...] = ()
    read: tuple[Text, ...] = ()
    memory: Memory | None = None
    cpus: Annotated[float, msgspec.Meta(ge=0.01, le=1e4)] | None = None
    # For an outside agent alone.
    agent_env: tuple[Variable, ...] = ()
    login: tuple[Text, ...] = ()


class Settings(_Keys, frozen=True):
    agent: Text = "anthropic"
    command: str | None = None
    replay: str | None = None
    model: Text | None = None
    models: Models = Models()
    effort: Literal["low", "medium", "high", "xhigh", "max", "none"] | None = None
    prices: dict[str, Price] = msgspec.field(default_factory=dict)
    # Where these are not given, `load_settings` finds them.
    specs: Text = ""
    plan: Text = ""
    promise: Text = "COMPLETE"
    setup: tuple[Text, ...] = ()
    copy: tuple[Text, ...] = ()
    fix: tuple[Text, ...] = ()
    gates: tuple[Gate, ...] = ()
    protect: tuple[Pattern, ...] = ()
    allow: tuple[Pattern, ...] = ()
    tests: tuple[Pattern, ...] = cast("tuple[Pattern, ...]", tuple(_USUAL_TESTS.split()))
    drift: Drift = Drift()
    limits: Limits = Limits()
    sandbox: SandboxSettings = SandboxSettings()
    review: bool = False
    jobs: Annotated[int, msgspec.Meta(ge=1, le=256)] | None = None
    tag: bool = False
    hooks: dict[str, tuple[Text, ...]] = msgspec.field(default_factory=dict)

    def model_for(self, mode: str) -> str | None:
        """None leaves it to the agent."""
        return getattr(self.models, {"loop": "build", "spec": "plan"}.get(mode, mode), None) or self.model

    def models_in_use(self) -> list[str | None]:
        return list(dict.fromkeys(map(self.model_for, ("build", *Models.__struct_fields__))))

    def files_to_copy(self, root: Path) -> list[str]:
        # Before Python 3.13, Path.glob finds only folders for a pattern that ends in `**`.
        found = (glob(name, root_dir=root, recursive=True, include_hidden=True) for name in self.copy)  # noqa: PTH207
        return sorted({Path(path).as_posix() for paths in found for path in paths})


def load_settings(root: Path, usual_plan: str = "") -> Settings:
    """`usual_plan` spares the search for one."""
    if not (root / as_spelled(root, SETTINGS_FILE)).exists() and (root / "ralphkit.yml").exists():
        raise InputError("ralphkit.yml", None, f"ralphkit does not read this name. Rename it to {SETTINGS_FILE}.")
    settings = _parse(_text(root))
    for pattern in settings.copy:
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts or not Path(pattern).parts:
            raise settings_error(root, "copy", f"`{pattern}` is not inside the project. Give a path from its root.")
    for name in settings.hooks.keys() - EVENT_NAMES:
        remedy = suggest(name, EVENT_NAMES, f"The stable ones are {', '.join(STABLE_EVENTS)}.")
        raise settings_error(root, f"hooks.{name}", f"there is no event `{name}`. {remedy}")
    plan = _inside(root, "plan", settings.plan) if settings.plan else usual_plan or find_plan(root, SETTINGS_FILE)
    return replace(settings, plan=plan, specs=_inside(root, "specs", settings.specs or find_specs(root, plan)))


def settings_error(root: Path, key: str, problem: str) -> InputError:
    return InputError(SETTINGS_FILE, line_of(_text(root), key), problem)


@lru_cache(maxsize=1)
def _parse(text: str) -> Settings:
    return load_typed(SETTINGS_FILE, text, Settings, _expand_shorthands)


def _text(root: Path) -> str:
    name = as_spelled(root, SETTINGS_FILE)
    return read_text(root, name) if (root / name).exists() else ""


def _inside(root: Path, key: str, name: str) -> str:
    path = (root / name).resolve()
    if root.resolve() not in path.parents:
        raise settings_error(root, key, f"`{key}: {name}` is not inside the project. Give a path below its root.")
    return as_spelled(root, path.relative_to(root.resolve()).as_posix())


def _expand_shorthands(data: dict[str, Any]) -> dict[str, Any]:
    """One entry may stand for a list, a command for a gate, and its kind for a sandbox."""
    _make_lists(data, "setup", "copy", "fix", "gates", "protect", "allow", "tests")
    if isinstance(data.get("hooks"), dict):
        _make_lists(data["hooks"], *data["hooks"])
    if isinstance(data.get("sandbox"), str):
        data["sandbox"] = {"kind": data["sandbox"]}
    _make_lists(data.get("sandbox"), "env", "read", "agent_env", "login")
    if isinstance(data.get("gates"), list):
        data["gates"] = [{"run": gate} if isinstance(gate, str) else gate for gate in data["gates"]]
        for gate in data["gates"]:
            _make_lists(gate, "paths")
    return data


def _make_lists(table: object, *keys: str) -> None:
    if isinstance(table, dict):
        table.update({key: [table[key]] for key in keys if isinstance(table.get(key), str)})
