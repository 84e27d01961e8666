"""Runs ralphkit's tool loop on Anthropic's Messages API. This is the default agent."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import anthropic
from anthropic.types import Message, MessageParam, TextBlockParam, ToolParam, ToolResultBlockParam

from ralphkit.agents.conversation import (
    CONTEXT_FULL,
    REFUSED,
    SMALLER_STEPS,
    TOO_LONG,
    Answer,
    Call,
    Conversation,
    Turn,
)
from ralphkit.agents.faults import AgentFault, PassingFault, fault_of_api
from ralphkit.agents.prices import priced, unknown_prices
from ralphkit.agents.protocol import Session
from ralphkit.agents.tool_loop import BuiltInAgent
from ralphkit.agents.tools import definition
from ralphkit.events import Usage
from ralphkit.project.settings.keys import Settings

_DEFAULT_MODEL = "claude-sonnet-5-6"
_MAX_TOKENS = 32_000
_NO_KEY = (
    "The `anthropic` agent needs a key. Set one with `export ANTHROPIC_API_KEY=...`, or choose another agent in "
    "ralphkit.yaml: claude, codex, gemini, opencode, or `agent: command` for any CLI. `ralphkit demo` needs no key."
)


class AnthropicAgent(BuiltInAgent):
    def __init__(self, settings: Settings, root: Path) -> None:
        super().__init__(settings, root)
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
        models = list(dict.fromkeys(model or _DEFAULT_MODEL for model in self.settings.models_in_use()))
        return f"{' and '.join(models)}, paid for by {self._payer}{unknown_prices(models, self.settings)}"

    def converse(self, session: Session, tools: Sequence[str]) -> Conversation:
        return _Conversation(self._client, session, tools)


class _Conversation:
    """Holds a history that only ever grows: the API refuses an edited one, and the cache needs an exact prefix."""

    def __init__(self, client: anthropic.Anthropic, session: Session, tools: Sequence[str]) -> None:
        self._client = client
        self._session = session
        self._model = session.model or _DEFAULT_MODEL
        self._tools = [cast(ToolParam, definition(name, "input_schema")) for name in tools]
        # The stable prefix has its own cache mark, so that the next item's session can reuse it.
        stable = session.prompt.stable_prefix
        opening: list[TextBlockParam] = [
            {"type": "text", "text": stable, "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": session.prompt.text.removeprefix(stable)},
        ]
        self._messages: list[MessageParam] = [{"role": "user", "content": [b for b in opening if b["text"]]}]

    def next_turn(self) -> Turn:
        reply = self._request()
        if reply is None or reply.stop_reason == "model_context_window_exceeded":
            return Turn("", cut_short=CONTEXT_FULL)
        text = "\n".join(block.text for block in reply.content if block.type == "text")
        if reply.stop_reason == "refusal":
            return Turn(text, cut_short=REFUSED)
        if reply.stop_reason == "max_tokens":  # The SDK hands over half a tool call as if it were whole.
            self._messages.append({"role": "user", "content": SMALLER_STEPS})
            return Turn("", cut_short=TOO_LONG)
        content = [block for block in reply.content if block.type != "text" or block.text.strip()]
        self._messages.append({"role": "assistant", "content": content})
        if reply.stop_reason == "pause_turn":
            self._session.meter.check()
            return self.next_turn()
        calls = [Call(block.id, block.name, block.input) for block in content if block.type == "tool_use"]
        return Turn(text, calls, tokens=_usage(reply).tokens)

    def answer(self, answers: Sequence[Answer]) -> None:
        results: list[ToolResultBlockParam] = [
            {"type": "tool_result", "tool_use_id": answer.id, "content": answer.content, "is_error": answer.is_error}
            for answer in answers
        ]
        self._messages.append({"role": "user", "content": results})

    def _request(self) -> Message | None:
        """Return the model's next whole reply, or None if the conversation no longer fits its context."""
        effort = self._session.settings.effort_or("high")
        reply: Message | None = None
        try:
            with self._client.messages.stream(
                model=self._model,
                max_tokens=_MAX_TOKENS,
                tools=self._tools,
                messages=self._messages,
                cache_control={"type": "ephemeral"},
                output_config={"effort": effort} if effort else anthropic.omit,
            ) as stream:
                for _ in stream:
                    reply = stream.current_message_snapshot
                    self._session.shell.halt.check()
        except anthropic.APIStatusError as error:
            if error.status_code == 413 or "prompt is too long" in (error.api_message or ""):
                return None
            reason, wait = error.api_message or error.message, error.response.headers.get("retry-after", "")
            raise fault_of_api("Anthropic", error.status_code, reason, wait) from None
        except anthropic.APIConnectionError as error:
            raise PassingFault(f"the connection to the API failed ({error.__cause__ or error})") from None
        except anthropic.AnthropicError as error:
            raise AgentFault(f"The Anthropic SDK failed: {error}") from None
        except ValueError as error:
            raise PassingFault(f"the API's reply could not be read ({error})") from None
        finally:
            if reply:  # A reply that broke off is billed too.
                self._session.meter.add(priced(_usage(reply), self._model, self._session.settings))
        if reply is None or reply.stop_reason in (None, "schema_enforcement_failed"):
            raise PassingFault("the API's reply was incomplete")
        return reply


def _usage(reply: Message) -> Usage:
    return Usage(
        cost_usd=None,
        input_tokens=reply.usage.input_tokens,
        output_tokens=reply.usage.output_tokens,
        cache_read_tokens=reply.usage.cache_read_input_tokens or 0,
        cache_write_tokens=reply.usage.cache_creation_input_tokens or 0,
    )
