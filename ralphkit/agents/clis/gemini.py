"""Runs Google's Gemini CLI as the agent."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ralphkit.agents.clis.agent import OWN_LOGIN, CliAgent, Extras, first_set, flag
from ralphkit.agents.clis.login import Loan, Login
from ralphkit.agents.clis.mcp import Offer, Server
from ralphkit.agents.clis.private_files import read_text, save
from ralphkit.agents.clis.stream import Stream, seconds_named_in
from ralphkit.agents.faults import AgentFault
from ralphkit.agents.prices import priced, unknown_prices
from ralphkit.agents.protocol import Session
from ralphkit.events import Usage
from ralphkit.sandbox.known_clis import KNOWN_CLIS
from ralphkit.system.process.runner import Finished
from ralphkit.text import last_line

_EXIT_NOT_LOGGED_IN = 41
# The CLI exits with the HTTP status, modulo 256.
_STATUS_BY_EXIT = {status % 256: status for status in (400, 401, 403, 404, 429, 500, 502, 503, 504)}
_BROKEN_STREAM = re.compile(r"terminated|fetch failed|socket|ECONN|ETIMEDOUT|empty|[Ii]nvalid stream|stream ended")
_ESSENTIAL_TOOLS = ("run_shell_command", "write_file", "replace")
_ENDED_LOGIN = "no longer supported for Gemini Code Assist for individuals"
_TEXT_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_CREDENTIAL_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT")


class _Stream(Stream):
    _failure: str | None = None
    _last_tool = ""

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                self.message, self.has_unreported_cost = self.message + piece, True
                self.on_progress()
            case {"type": "tool_use", "tool_name": str(name), "parameters": arguments}:
                self.on_tool_call(name, arguments)
                self._last_tool, self.has_unreported_cost = name, True
            case {"type": "tool_result", "error": {"type": "policy_violation"}}:
                self.refused.append(self._last_tool)
            case {"type": "tool_result", "error": {"type": "tool_not_registered", "message": str(text)}}:
                self.refused += [name for name in _ESSENTIAL_TOOLS if text.startswith(f'Tool "{name}"')]
            case {"type": "result", "status": str(status)}:
                self._charge(event.get("stats", {}))
                if status == "success":
                    self.on_end()
                elif (error := event.get("error", {})).get("type") != "FatalCancellationError":
                    self._failure = error.get("message") or "the reply was empty"

    def read_error(self, line: str) -> None:
        if retry := re.match(r"Attempt \d+ failed(?: with (status \d+))?", line):
            self.on_retry(f"a request failed with {retry[1] or 'no answer'}")

    def close(self, finished: Finished) -> None:
        super().close(finished)
        if not self.is_over and _ENDED_LOGIN in finished.errors + (self._failure or ""):
            self.on_failure(401, f"This client is {_ENDED_LOGIN}")
        elif finished.code == _EXIT_NOT_LOGGED_IN:
            self.on_failure(401, last_line(finished.errors))
        elif self._failure and not self.fault:
            self._read_failure(self._failure, _STATUS_BY_EXIT.get(finished.code), finished.errors)

    def _read_failure(self, text: str, status: int | None, errors: str) -> None:
        if "ModelNotFoundError" in errors:
            self.on_failure(404, text)
        elif "limit: 0" in text:  # The account has no quota for this model, and no wait brings one.
            self.on_failure(402, text)
        elif status == 429 or "QuotaError" in errors:
            self.on_rate_limit(text.partition("\n")[0], _seconds_until_reset(text, errors))
        elif "API key" in text:
            self.on_failure(401, text)
        elif status or _BROKEN_STREAM.search(text):
            self.on_failure(status or 503, text)
        elif self._last_tool:
            self.cut_short = f"failed: {text[:200]}"
        else:
            self.on_failure(400, text)

    def _charge(self, stats: dict[str, Any]) -> None:
        for model, used in (stats.get("models") or {self.session.model or "": stats}).items():
            sent, cached = used["input_tokens"], used.get("cached", 0)
            # The total includes the model's thinking, which is billed as output.
            usage = Usage(None, sent - cached, max(used.get("total_tokens", 0) - sent, used["output_tokens"]), cached)
            if usage.tokens:
                self.session.meter.add(priced(usage, model, self.session.settings))
                self.has_unreported_cost = False


def _seconds_until_reset(text: str, errors: str) -> float | None:
    if delay := re.search(r"retryDelayMs: (\d+)", errors):
        return int(delay[1]) / 1000
    return seconds_named_in(text)


def _without_hooks(name: str, text: str) -> str:
    """Disable the hooks in settings.json, which no flag does. The file may hold comments, so it is edited as text."""
    return re.sub(r'"hooks"(?=\s*:\s*\{)', '"hooks, turned off"', text) if name == "settings.json" else text


def _settings_in(folder: Path) -> dict[str, Any]:
    """Return the settings that the CLI keeps in a folder, as JSON with comments."""
    text = read_text((folder / "settings.json").resolve()) or "{}"
    with suppress(ValueError, TypeError):
        return dict(json.loads(_TEXT_OR_COMMENT.sub(r"\1", text)))
    raise AgentFault(f"gemini's {folder / 'settings.json'} is not valid JSON. Correct it.")


def _entry(server: Server) -> dict[str, object]:
    if server.url:
        return {"httpUrl": server.url, "headers": server.headers}
    return {"command": server.argv[0], "args": server.argv[1:]}


class Gemini(CliAgent):
    program, package, oldest, stream = "gemini", "@google/gemini-cli", (0, 72), _Stream
    variables = ("GEMINI_*", "GOOGLE_*")
    how_to_log_in = (
        "Set or correct GEMINI_API_KEY, since Google has ended the free, Pro and Ultra logins. Run `gemini` to choose "
        "that key with /auth, or Vertex AI, or a login with a Code Assist Standard or Enterprise licence."
    )

    def logins(self) -> Sequence[Login]:
        return [Login(KNOWN_CLIS["gemini"].settings_folder, ".gemini", "oauth_creds.json", edit=_without_hooks)]

    def payer(self) -> str:
        key = first_set("GEMINI_API_KEY", "GOOGLE_API_KEY")
        return f"{key}, unless its settings choose your login" if key else OWN_LOGIN

    def describe(self) -> str:
        return super().describe() + unknown_prices(filter(None, self.settings.models_in_use()), self.settings)

    def environment(self, session: Session) -> dict[str, str]:
        env = super().environment(session)
        if self.sandbox.confines:
            env.pop("GEMINI_CLI_HOME", None)
        # The CLI would fill these variables from the project's .env, unless they are set.
        has_env_file = (session.workspace / ".env").exists()
        return dict.fromkeys(_CREDENTIAL_VARIABLES if has_env_file else (), "") | env | {"GEMINI_SANDBOX": "false"}

    def arguments(self, session: Session) -> list[str]:
        return [
            *("-o", "stream-json", "--approval-mode", "yolo", "--skip-trust"),
            "--extensions=none",
            *flag("--model", session.model),
        ]

    def extras(self, offer: Offer, loan: Loan) -> Extras:
        """Name the servers in a copy of the user's settings, since no flag or variable takes them."""
        if not offer.servers:
            return Extras(["--allowed-mcp-server-names=none"])
        taken = _settings_in(offer.shell.policy.workspace / ".gemini").get("mcpServers", ())
        servers = {server.name: _entry(server) for server in offer.apart_from(taken)}
        own, env = self.logins()[0].folder, {}
        if not (folder := loan.copies.get(own)):
            (folder := offer.folder / ".gemini").mkdir()
            for entry in own.glob("*"):
                (folder / entry.name).symlink_to(entry.absolute())
            env["GEMINI_CLI_HOME"] = str(offer.folder)
        save(folder / "settings.json", json.dumps({**_settings_in(folder), "mcpServers": servers}))
        return Extras([f"--allowed-mcp-server-names={name}" for name in servers], env)
