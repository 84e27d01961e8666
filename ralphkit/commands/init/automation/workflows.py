"""Reads the jobs of GitHub Actions and GitLab CI that a change has to pass, and the servers that they start."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ralphkit.commands.init.automation.script import Script
from ralphkit.errors import InputError
from ralphkit.languages.survey import Survey, strings

_FILES = (".github/workflows/*.yml", ".github/workflows/*.yaml", ".gitlab-ci.yml")
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}", re.DOTALL)
_ON_A_CHANGE = {"pull_request", "pull_request_target", "merge_group", "workflow_call"}
# These actions stand for a command. Their inputs fill it in, after the defaults.
_ACTIONS = {
    "pre-commit/action": ("pre-commit run", {}),
    "(astral-sh|chartboost)/ruff-action": (
        "pip install ruff=={version}; ruff {args} {src}",
        {"version": "$V", "args": "check", "src": "."},
    ),
    "psf/black": ("pip install black=={version}; black {src}", {"version": "$V", "src": "."}),
    "golangci/golangci-lint-action": ("golangci-lint run", {}),
    "actions-rs/cargo": ("cargo {command} {args}", {"command": "", "args": ""}),
    ".*/rust-toolchain|actions-rs/toolchain": ("rustup default {toolchain}", {}),
}


@dataclass(frozen=True)
class Server:
    """Holds a container, or an action, that runs beside a job."""

    name: str
    image: str
    env: Mapping[str, str] = field(default_factory=dict)
    # Each is as CI writes it, such as `5433:5432`.
    ports: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    name: str
    scripts: list[Script]
    servers: list[Server]


def jobs_of(survey: Survey) -> Iterator[Job]:
    """Yield the jobs. A file that does not parse has none, as for the CI service itself."""
    for name in survey.find(*_FILES):
        with suppress(InputError):
            yield from _gitlab_jobs(survey.data(name)) if name.startswith(".gitlab") else _github_jobs(survey, name)


def unreadable_workflows(survey: Survey) -> Iterator[str]:
    for name in survey.find(*_FILES):
        try:
            survey.data(name)
        except InputError:
            yield name


def _github_jobs(survey: Survey, file: str) -> Iterator[Job]:
    as_written = survey.data(file)
    workflow = _with_variables(as_written, _variables(as_written, "env"))
    events, push = {*strings(workflow.get("on")), *_table(workflow, "on")}, _table(workflow, "on", "push")
    if not (events & _ON_A_CHANGE or ("push" in events and set(push) != {"tags"})):
        return
    for name in _table(workflow, "jobs"):
        job, title = _table(workflow, "jobs", name), f"{file.rpartition('/')[2]} {name}"
        if job.get("continue-on-error") == "true" or re.match("windows|macos", str(job.get("runs-on"))):
            continue
        env = _variables(workflow, "env") | _variables(job, "env")
        defaults = _variables(workflow, "defaults", "run") | _variables(job, "defaults", "run")
        steps = list(_steps(survey, job.get("steps")))
        scripts = [
            Script(_shell_of(step), folder, title, env | _variables(step, "env"))
            for step in steps
            for folder in [(defaults | _variables(step)).get("working-directory", "")]
        ]
        servers = [_server(each, _table(job, "services", each)) for each in _table(job, "services")]
        servers += [Server("", step["uses"]) for step in steps if re.search("redis|postgres", str(step.get("uses")))]
        yield Job(title, scripts, servers)


def _with_variables(data: Any, variables: Mapping[str, str]) -> Any:
    """Fill in each expression that only names one of the workflow's own variables."""
    if isinstance(data, dict):
        return {key: _with_variables(value, variables) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_variables(each, variables) for each in data]
    return re.sub(r"\$\{\{ *env\.(\w+) *\}\}", lambda found: variables.get(found[1], found[0]), data)


def _steps(survey: Survey, steps: object, is_nested: bool = False) -> Iterator[dict[str, Any]]:
    """Yield the steps that can fail a job, with those of the repository's own actions."""
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict) and step.get("continue-on-error") != "true":
            yield step
            if (action := str(step.get("uses"))).startswith("./") and not is_nested:
                for file in survey.find(f"{action[2:].rstrip('/')}/action.y*ml"):
                    yield from _steps(survey, survey.data(file, "runs").get("steps"), is_nested=True)


def _shell_of(step: dict[str, Any]) -> str:
    action, _, version = str(step.get("uses")).partition("@")
    for names, (command, defaults) in _ACTIONS.items():
        if re.fullmatch(names, action):
            return command.format_map({"toolchain": version, **defaults, **_variables(step, "with")})
    return _variables(step).get("run", "")


def _gitlab_jobs(pipeline: dict[str, Any]) -> Iterator[Job]:
    for name in pipeline:
        job = {**pipeline, **_table(pipeline, "default"), **_table(pipeline, name)}
        if "script" in job and job.get("allow_failure") != "true" and job.get("when") != "manual":
            env = _variables(pipeline, "variables") | _variables(job, "variables")
            lines = [*strings(job.get("before_script")), *strings(job["script"])]
            services = job["services"] if isinstance(job.get("services"), list) else []
            images = [str(each.get("name") if isinstance(each, dict) else each) for each in services]
            servers = [Server(image.partition(":")[0], image, env) for image in images]
            yield Job(name, [Script("\n".join(lines), "", name, env)], servers)


def _server(name: str, service: dict[str, Any]) -> Server:
    return Server(name, str(service.get("image")), _variables(service, "env"), strings(service.get("ports")))


def _table(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _variables(data: object, *keys: str) -> dict[str, str]:
    """Return the texts in a table, with a shell variable in place of each expression of the CI service's."""
    return {name: _EXPRESSION.sub("$V", it) for name, it in _table(data, *keys).items() if isinstance(it, str)}
