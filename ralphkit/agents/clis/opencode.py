"""Runs opencode as the agent."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ralphkit.agents.clis.agent import OWN_LOGIN, CliAgent, Extras, first_set, flag
from ralphkit.agents.clis.login import Loan, Login
from ralphkit.agents.clis.mcp import Offer, Server
from ralphkit.agents.clis.stream import DEFAULT_RATE_LIMIT_SECONDS, Stream
from ralphkit.agents.faults import AgentFault
from ralphkit.agents.prices import priced
from ralphkit.agents.protocol import Session
from ralphkit.events import Usage
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import settings_error
from ralphkit.sandbox.known_clis import KNOWN_CLIS, folder_from
from ralphkit.sandbox.variables import among
from ralphkit.system.process.runner import Finished

_RETRY = re.compile(r'message="stream error".* small=false .*error\.error="(?:\w+: )?(.*)"')
_NO_CREDIT = re.compile(r"(insufficient|credit balance|exceeded your current quota)(?!.*retry in)", re.IGNORECASE)
_OUTAGE = re.compile(r"overload|unavailable|internal|server error|gateway|connect|socket|timed? ?out", re.IGNORECASE)
_NO_MODEL = re.compile(r'ProviderModelNotFoundError: ([^"]*)')
_ESSENTIAL_TOOLS = ("bash", "edit", "write")
_MORE_SETTINGS = "OPENCODE_CONFIG_CONTENT"
_MILLISECONDS_FOR_A_SERVER = 60_000


class _Stream(Stream):
    retries_in_silence = True
    _error_without_status: str | None = None
    _has_worked = False

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "step_start"}:
                self.on_progress()
            case {"type": "text", "part": {"text": str(text)}}:
                self.on_text(text)
            case {"type": "tool_use", "part": {"tool": str(tool), "state": dict(state)}}:
                self._read_call(tool, state)
            case {"type": "step_finish", "part": {"tokens": dict(tokens), "reason": str(reason)} as step}:
                self._charge(tokens, step.get("cost"))
                if reason == "tool-calls":
                    self.session.meter.check()
                else:  # opencode sends no closing event, so its last step marks the end.
                    self.cut_short = None if reason == "stop" else f"was stopped by the model ({reason})"
                    self.on_end()
            case {"type": "error", "error": {"name": str(name)} as error}:
                data = error.get("data", {})
                if status := 401 if name == "ProviderAuthError" else data.get("statusCode"):
                    self.on_failure(status, data.get("message", name))
                else:
                    self._error_without_status = data.get("message", name)

    def read_error(self, line: str) -> None:
        """Look for failures in opencode's log. Only the log reports a rate limit, and not when the limit ends."""
        if (retry := _RETRY.search(line)) and _NO_CREDIT.search(retry[1]):
            self.on_failure(402, retry[1])
        elif retry:
            self.on_retry(retry[1], None if _OUTAGE.search(retry[1]) else DEFAULT_RATE_LIMIT_SECONDS)
        elif no_model := _NO_MODEL.search(line):
            self.on_failure(404, no_model[1])

    def close(self, finished: Finished) -> None:
        super().close(finished)
        if self._error_without_status and self._has_worked:
            self.cut_short = f"failed: {self._error_without_status[:200]}"
        elif self._error_without_status and not self.fault:
            self.on_failure(400, self._error_without_status)

    def _read_call(self, tool: str, state: dict[str, Any]) -> None:
        self._has_worked = True
        self.on_tool_call(tool, arguments := state.get("input", {}))
        if state.get("error", "").startswith("The user has specified a rule"):
            self.refused.append(tool)
        elif tool == "invalid" and arguments["tool"] in _ESSENTIAL_TOOLS and "unavailable" in arguments["error"]:
            self.refused.append(arguments["tool"])

    def _charge(self, tokens: dict[str, Any], cost: float | None) -> None:
        """Charge a step's usage. opencode reports a cost of 0 under a subscription, and if it knows no price."""
        cache, output = tokens.get("cache", {}), tokens["output"] + tokens.get("reasoning", 0)
        usage = Usage(cost, int(tokens["input"]), int(output), int(cache.get("read", 0)), int(cache.get("write", 0)))
        model, settings = str(self.session.model), self.session.settings
        name = model if model in settings.prices else model.partition("/")[2]
        self.session.meter.add(usage if cost and name not in settings.prices else priced(usage, name, settings))


def _expire(providers: Any, by: float) -> bool:
    # An expiry of 0 stands for a login that never expires.
    due = [login for login in providers.values() if 0 < login.get("expires", 0) / 1000 < by]
    for login in due:
        login["expires"] = 1
    return bool(due)


def _entry(server: Server) -> dict[str, object]:
    if server.url:
        return {"type": "remote", "url": server.url, "headers": server.headers}
    return {"type": "local", "command": server.argv, "timeout": _MILLISECONDS_FOR_A_SERVER}


class OpenCode(CliAgent):
    program, package, oldest, stream = "opencode", "opencode-ai", (1, 19), _Stream
    variables = ("OPENCODE_*",)
    how_to_log_in = "Run `opencode auth login`, or correct the provider's key."

    def __init__(self, settings: Settings, root: Path) -> None:
        # With no model, opencode would call a hosted one of its own.
        if not all(model and "/" in model for model in settings.models_in_use()):
            problem = "opencode needs `model` as PROVIDER/MODEL. `opencode models` lists them."
            raise settings_error(root, "model" if settings.model else "agent", problem)
        super().__init__(settings, root)

    def logins(self) -> Sequence[Login]:
        data = folder_from("XDG_DATA_HOME", ".local/share", "opencode")
        return [
            Login(data, ".local/share/opencode", "auth.json", expire=_expire),
            Login(KNOWN_CLIS["opencode"].settings_folder, ".config/opencode"),
        ]

    def payer(self) -> str:
        key = first_set(*sorted(among(os.environ, [f"{_variable_prefix(self.settings.model)}*_KEY"])))
        return f"its own login if it has one, and else {key}" if key else OWN_LOGIN

    def environment(self, session: Session) -> dict[str, str]:
        provider_variables = among(os.environ, [f"{_variable_prefix(session.model)}_*"])
        return {"OPENCODE_DISABLE_AUTOUPDATE": "1", **super().environment(session), **provider_variables}

    def arguments(self, session: Session) -> list[str]:
        return [
            *("run", "--format", "json", "--auto", "--pure", "--print-logs", "--log-level", "ERROR"),
            # Without a title, opencode would have a model write one.
            *flag("--title", f"ralphkit {session.mode} {session.item or ''}".strip()),
            *flag("--model", session.model),
        ]

    def extras(self, offer: Offer, loan: Loan) -> Extras:
        if not offer.servers:
            return Extras()
        try:
            more = dict(json.loads(offer.shell.policy.env.get(_MORE_SETTINGS) or "{}"))
        except (ValueError, TypeError):
            raise AgentFault(f"`mcp` is added to {_MORE_SETTINGS}, which is not plain JSON. Correct it.") from None
        if not isinstance(resolved := self.ask(offer.shell, "debug", "config", "--pure"), dict):
            raise self.unlisted_servers("debug config")
        own = {name: {"enabled": False} for name in resolved.get("mcp", ())}
        named = {server.name: _entry(server) for server in offer.apart_from(own)}
        return Extras(env={_MORE_SETTINGS: json.dumps({**more, "mcp": own | named})})


def _variable_prefix(model: str | None) -> str:
    """Return the prefix of the environment variables of the model's provider, such as OPENAI for `openai/gpt-5`."""
    return re.sub(r"\W", "_", str(model).partition("/")[0]).upper()
