"""Google's Gemini CLI."""

import re
from collections.abc import Sequence
from typing import Any

from ralphkit.agents.clis.agent import OWN_LOGIN, CliAgent, first_set, flag
from ralphkit.agents.clis.login import Login, folder_from
from ralphkit.agents.clis.stream import Stream
from ralphkit.agents.prices import priced, unknown_prices
from ralphkit.agents.protocol import Session
from ralphkit.events import Usage
from ralphkit.system.process.runner import Finished
from ralphkit.text import last_line

_NOT_LOGGED_IN = 41
# It exits with the HTTP status, modulo 256.
_STATUS_BY_EXIT = {status % 256: status for status in (400, 401, 403, 404, 429, 500, 502, 503, 504)}
_BROKEN_STREAM = re.compile(r"terminated|fetch failed|socket|ECONN|ETIMEDOUT|empty|[Ii]nvalid stream|stream ended")
_ESSENTIAL_TOOLS = ("run_shell_command", "write_file", "replace")
_WHO_PAYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT")


class _Stream(Stream):
    _failure: str | None = None
    _last_tool = ""

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                self.message, self.owes = self.message + piece, True
                self.goes_on()
            case {"type": "tool_use", "tool_name": str(name), "parameters": arguments}:
                self.calls(name, arguments)
                self._last_tool, self.owes = name, True
            case {"type": "tool_result", "error": {"type": "policy_violation"}}:
                self.refused.append(self._last_tool)
            case {"type": "tool_result", "error": {"type": "tool_not_registered", "message": str(text)}}:
                self.refused += [name for name in _ESSENTIAL_TOOLS if text.startswith(f'Tool "{name}"')]
            case {"type": "result", "status": str(status)}:
                self._pay(event.get("stats", {}))
                if status == "success":
                    self.ends()
                elif (error := event.get("error", {})).get("type") != "FatalCancellationError":
                    self._failure = error.get("message") or "the reply was empty"

    def read_error(self, line: str) -> None:
        if retry := re.match(r"Attempt \d+ failed(?: with (status \d+))?", line):
            self.retries(f"a request failed with {retry[1] or 'no answer'}")

    def close(self, finished: Finished) -> None:
        super().close(finished)
        if finished.code == _NOT_LOGGED_IN:
            self.fails(401, last_line(finished.errors))
        elif self._failure and not self.fault:
            self._read_failure(self._failure, _STATUS_BY_EXIT.get(finished.code), finished.errors)

    def _read_failure(self, text: str, status: int | None, errors: str) -> None:
        if "ModelNotFoundError" in errors:
            self.fails(404, text)
        elif "limit: 0" in text:  # The plan has no quota for this model, and no wait brings one.
            self.fails(402, text)
        elif status == 429 or "QuotaError" in errors:
            self.hits_limit(text.partition("\n")[0], _seconds_until_reset(text, errors))
        elif "API key" in text:
            self.fails(401, text)
        elif status or _BROKEN_STREAM.search(text):
            self.fails(status or 503, text)
        elif self._last_tool:
            self.cut_short = f"failed: {text[:200]}"
        else:
            self.fails(400, text)

    def _pay(self, stats: dict[str, Any]) -> None:
        for model, used in (stats.get("models") or {self.session.model or "": stats}).items():
            given, cached = used["input_tokens"], used.get("cached", 0)
            # The total takes in its thinking, which is billed as output.
            usage = Usage(None, given - cached, max(used.get("total_tokens", 0) - given, used["output_tokens"]), cached)
            if usage.tokens:
                self.session.meter.add(priced(usage, model, self.session.settings))
                self.owes = False


def _seconds_until_reset(text: str, errors: str) -> float | None:
    if delay := re.search(r"retryDelayMs: (\d+)", errors):
        return int(delay[1]) / 1000
    told = re.search(r"(?:reset after|retry in) (?:(\d+)h)?(?:(\d+)m)?(?:(\d+)(?:\.\d+)?s)?", text)
    return sum(int(part or 0) * unit for part, unit in zip(told.groups(), (3600, 60, 1), strict=True)) if told else None


def _without_hooks(name: str, text: str) -> str:
    """It has no flag for that, and the file may hold comments."""
    return re.sub(r'"hooks"(?=\s*:\s*\{)', '"hooks, turned off"', text) if name == "settings.json" else text


class Gemini(CliAgent):
    program, package, oldest, stream = "gemini", "@google/gemini-cli", (0, 72), _Stream
    variables = ("GEMINI_*", "GOOGLE_*")
    how_to_log_in = "Run `gemini` and sign in, or correct GEMINI_API_KEY."

    def logins(self) -> Sequence[Login]:
        folder = folder_from("GEMINI_CLI_HOME", "", ".gemini")
        return [Login(folder, ".gemini", "oauth_creds.json", edit=_without_hooks)]

    def payer(self) -> str:
        key = first_set("GEMINI_API_KEY", "GOOGLE_API_KEY")
        return f"{key}, unless its settings choose your login" if key else OWN_LOGIN

    def describe(self) -> str:
        return super().describe() + unknown_prices(filter(None, self.settings.models_in_use()), self.settings)

    def environment(self, session: Session) -> dict[str, str]:
        env = super().environment(session)
        if self.sandbox.confines:
            env.pop("GEMINI_CLI_HOME", None)
        # It fills these from the project's .env, unless they are set.
        has_env_file = (session.workspace / ".env").exists()
        return dict.fromkeys(_WHO_PAYS if has_env_file else (), "") | env | {"GEMINI_SANDBOX": "false"}

    def arguments(self, session: Session) -> list[str]:
        return [
            *("-o", "stream-json", "--approval-mode", "yolo", "--skip-trust"),
            *("--extensions=none", "--allowed-mcp-server-names=none"),
            *flag("--model", session.model),
        ]
