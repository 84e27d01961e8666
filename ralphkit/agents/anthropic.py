"""The default agent: ralphkit's tool loop on Anthropic's Messages API."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import anthropic
from anthropic.types import Message, MessageParam, TextBlockParam, ToolParam, ToolResultBlockParam
from msgspec.structs import replace

from ralphkit.agents.prices import cost_of
from ralphkit.agents.protocol import AgentFault, Result, Session
from ralphkit.agents.tool_loop import CONTEXT_FULL, Answer, Call, PassingFault, ToolLoop, Turn
from ralphkit.agents.tools import TOOLS, definition
from ralphkit.events import Usage
from ralphkit.project.settings import Settings

_MAX_TOKENS = 32_000
_MOST_DISCARDED_REPLIES = 3
_TOO_LONG = "Your reply was too long and was discarded, and none of its tool calls ran. Work in smaller steps."
_NO_KEY = (
    "The `anthropic` agent needs a key. Set one with `export ANTHROPIC_API_KEY=...`, or choose another agent in "
    "ralphkit.yaml: `agent: command` with `command: ...` runs any coding CLI. `ralphkit demo` needs no key."
)
_REMEDIES = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Check the account's credit and spend limit.",
    403: "Check what the key is allowed to use.",
    404: "Check `model` in ralphkit.yaml, and ANTHROPIC_BASE_URL if it is set.",
}


class AnthropicAgent:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        try:
            # The SDK's own retries sleep in silence and do not cover a stream that has begun.
            self._client = anthropic.Anthropic(max_retries=0, timeout=float(settings.limits.idle))
        except anthropic.AnthropicError as error:
            raise AgentFault(f"{error}\n{_NO_KEY}") from None
        credentials = {
            "ANTHROPIC_API_KEY": self._client.api_key,
            "ANTHROPIC_AUTH_TOKEN": self._client.auth_token,
            "your Anthropic profile": self._client.credentials,
        }
        self._payer = next((name for name, value in credentials.items() if value), None)
        if not self._payer:
            raise AgentFault(_NO_KEY)

    def describe(self) -> str:
        models = list(dict.fromkeys(map(self._settings.model_for, ("plan", "build", "oracle"))))
        text = f"{' and '.join(models)}, paid for by {self._payer}"
        for model in models:
            if cost_of(Usage(None), model, self._settings.prices) is None:
                text += f"; the cost limit cannot be held until `prices` has {model}"
        return text

    def run(self, session: Session) -> Result:
        return ToolLoop(session, _Conversation(self._client, session)).run()


class _Conversation:
    """Its history only ever grows: the API refuses an edited one, and the cache needs an exact prefix."""

    def __init__(self, client: anthropic.Anthropic, session: Session) -> None:
        self._client = client
        self._session = session
        self._model = session.settings.model_for(session.mode)
        # A cache mark of its own lets the next item's session reuse what the two prompts share.
        stable = session.prompt.stable_prefix
        opening: list[TextBlockParam] = [
            {"type": "text", "text": stable, "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": session.prompt.text.removeprefix(stable)},
        ]
        self._messages: list[MessageParam] = [{"role": "user", "content": [b for b in opening if b["text"]]}]

    def next_turn(self) -> Turn:
        discarded = 0
        while discarded < _MOST_DISCARDED_REPLIES:
            reply = self._request()
            if reply is None or reply.stop_reason == "model_context_window_exceeded":
                return Turn("", cut_short=CONTEXT_FULL)
            text = "\n".join(block.text for block in reply.content if block.type == "text")
            if reply.stop_reason == "refusal":
                return Turn(text, cut_short="was ended by the model's refusal")
            if reply.stop_reason == "max_tokens":  # The SDK hands over half a tool call as if it were whole.
                self._messages.append({"role": "user", "content": _TOO_LONG})
                discarded += 1
            else:
                content = [block for block in reply.content if block.type != "text" or block.text.strip()]
                self._messages.append({"role": "assistant", "content": content})
                if reply.stop_reason != "pause_turn":
                    calls = [Call(block.id, block.name, block.input) for block in content if block.type == "tool_use"]
                    return Turn(text, calls, tokens=_usage(reply).tokens)
            self._session.meter.check()
        return Turn("", cut_short="kept writing replies that were too long")

    def answer(self, answers: Sequence[Answer]) -> None:
        results: list[ToolResultBlockParam] = [
            {
                "type": "tool_result",
                "tool_use_id": answer.id,
                "content": answer.text.encode(errors="replace").decode() if answer.text.strip() else "[No output.]",
                "is_error": answer.is_error,
            }
            for answer in answers
        ]
        self._messages.append({"role": "user", "content": results})

    def _request(self) -> Message | None:
        """One whole reply, or None if the conversation no longer fits the model."""
        effort = self._session.settings.effort
        reply: Message | None = None
        try:
            with self._client.messages.stream(
                model=self._model,
                max_tokens=_MAX_TOKENS,
                tools=[cast(ToolParam, definition(name)) for name in TOOLS],
                messages=self._messages,
                cache_control={"type": "ephemeral"},
                output_config=anthropic.omit if effort == "none" else {"effort": effort},
            ) as stream:
                for _ in stream:
                    reply = stream.current_message_snapshot
        except anthropic.APIStatusError as error:
            if error.status_code == 413 or "prompt is too long" in (error.api_message or ""):
                return None
            raise _fault(error) from None
        except anthropic.APIConnectionError as error:
            raise PassingFault(f"the connection to the API failed ({error.__cause__ or error})") from None
        except anthropic.AnthropicError as error:
            raise AgentFault(f"The Anthropic SDK failed: {error}") from None
        except ValueError as error:
            raise PassingFault(f"the API's reply could not be read ({error})") from None
        finally:
            if reply:  # A reply that broke off is billed too.
                self._pay_for(reply)
        if reply is None or reply.stop_reason in (None, "schema_enforcement_failed"):
            raise PassingFault("the API's reply was incomplete")
        return reply

    def _pay_for(self, reply: Message) -> None:
        usage = _usage(reply)
        self._session.meter.add(replace(usage, cost_usd=cost_of(usage, self._model, self._session.settings.prices)))


def _usage(reply: Message) -> Usage:
    return Usage(
        cost_usd=None,
        input_tokens=reply.usage.input_tokens,
        output_tokens=reply.usage.output_tokens,
        cache_read_tokens=reply.usage.cache_read_input_tokens or 0,
        cache_write_tokens=reply.usage.cache_creation_input_tokens or 0,
    )


def _fault(error: anthropic.APIStatusError) -> Exception:
    reason = (error.api_message or error.message).rstrip(".")
    # An error in mid-stream comes with the 200 that opened the stream.
    if error.status_code in (200, 408, 409, 429) or error.status_code >= 500:
        wait = error.response.headers.get("retry-after", "")
        return PassingFault(
            f"the API answered: {reason}", float(wait) if re.fullmatch(r"\d{1,9}(\.\d+)?", wait) else None
        )
    remedy = _REMEDIES.get(error.status_code, "Check the account's credit, and `model` and `effort` in ralphkit.yaml.")
    return AgentFault(f"The Anthropic API refused the request ({error.status_code}): {reason}. {remedy}")
