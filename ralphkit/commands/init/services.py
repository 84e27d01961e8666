"""Turns the servers that a project's CI starts for its tests into `services`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ralphkit.commands.init.automation.steps import runs_tests
from ralphkit.commands.init.automation.workflows import Server, jobs_of
from ralphkit.languages.survey import Survey
from ralphkit.project.settings.keys import Service

# Each shorthand has an expression for its images, its usual port, and an expression for the variables that lead to it.
_SHORTHANDS = {
    "postgres": ("postgres|postgis|pgvector", "5432", r"PG|POSTGRES|DATABASE|(^|_)DB(_|$)|SQL(?!ITE)"),
    "redis": ("redis|valkey", "6379", "REDIS|VALKEY|BROKER|CACHE"),
}


@dataclass
class LearnedServices:
    services: dict[str, Service] = field(default_factory=dict)
    # These are the images for which there is no shorthand.
    others: list[str] = field(default_factory=list)


def services_of(survey: Survey) -> LearnedServices:
    learned = LearnedServices()
    for job in jobs_of(survey.outer or survey):
        tests = [step for step in survey.steps if step.job.partition(" > ")[0] == job.name and runs_tests(step)]
        for server in job.servers if tests else ():
            if kind := next((it for it, (images, *_) in _SHORTHANDS.items() if re.search(images, server.image)), None):
                learned.services.setdefault(kind, Service(kind, env=_variables(kind, server, tests[-1].env)))
            elif server.image not in learned.others:
                learned.others.append(server.image)
    return learned


def _variables(kind: str, server: Server, of_tests: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that tell the server who logs in, and the tests where it is."""
    _, usual_port, names = _SHORTHANDS[kind]
    ports = "|".join(map(re.escape, [usual_port, *(port.partition(":")[0] for port in server.ports)]))

    def local(name: str, value: str) -> str:
        if server.name and (name.endswith("HOST") or "://" in value):
            value = re.sub(rf"(^|(?<=@)|(?<=//)){re.escape(server.name)}(?=$|:\d|/)", "localhost", value)
        return re.sub(rf"(^|(?<=:))({ports})(?=$|/)", "$RALPHKIT_PORT", value)

    login = {
        name: it for name, it in server.env.items() if name in ("POSTGRES_USER", "POSTGRES_PASSWORD", "POSTGRES_DB")
    }
    found = (login if kind == "postgres" else {}) | {
        name: it for name, it in of_tests.items() if re.search(names, name)
    }
    return {name: local(name, value) for name, value in found.items() if "$" not in value}
