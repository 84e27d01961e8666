"""How each provider's API words a scripted reply, or an error."""

import json
import struct
from base64 import b64encode
from urllib.parse import unquote
from zlib import crc32

from support import api_rules

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
OLLAMAS_WINDOW = 4096


class Dialect:
    content_type = "text/event-stream"

    def admit(self, path, headers, body, key):
        api_rules.check_access(headers, body.get("model") or path.split("/")[-1].partition(":")[0], key)

    def frame(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n".encode()


class Messages(Dialect):
    """Anthropic's."""

    path = "/v1/messages"
    check = staticmethod(api_rules.check_messages)

    def error(self, error):
        return {"type": "error", "error": {"type": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": _output_of(reply), "cache_read_input_tokens": None}
        usage |= reply.usage
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(self._blocks(body, reply, number, thoughts)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if reply.breaks == "overloaded":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        if not reply.breaks:
            stop = reply.stop or ("tool_use" if reply.calls else "end_turn")
            grounds = {"type": "refusal", **dict(zip(("category", "explanation"), reply.grounds, strict=False))}
            delta = {"stop_reason": stop, "stop_details": grounds if stop == "refusal" else None}
            yield {"type": "message_delta", "delta": delta, "usage": usage}
            yield {"type": "message_stop"}

    def _blocks(self, body, reply, number, thoughts):
        thought, signature = f"Thought {number}.", f"signature-{number}"
        thoughts[signature] = (thought, api_rules.prefix_of(body, body["messages"]))
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            [{"type": "thinking_delta", "thinking": thought}, {"type": "signature_delta", "signature": signature}],
        )
        if reply.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": part} for part in _parts(reply.text)]
        for position, (name, arguments) in enumerate(reply.calls):
            yield (
                {"type": "tool_use", "id": f"toolu_{number}_{position}", "name": name, "input": {}},
                [{"type": "input_json_delta", "partial_json": part} for part in _arguments(arguments, reply)],
            )


class Bedrock(Messages):
    """Amazon's copy of the Messages API."""

    path, service = "/bedrock/anthropic/v1/messages", "bedrock-mantle"
    check = staticmethod(api_rules.check_messages_in_a_cloud)

    def admit(self, path, headers, body, key):
        api_rules.check_aws(headers, self.service, body["model"], r"anthropic\.(.+)", key)


class BedrockInvoke(Bedrock):
    """Amazon's older API, which has the model in its path and streams binary frames."""

    path, service, content_type = "/invoke-with-response-stream", "bedrock", "application/vnd.amazon.eventstream"

    def admit(self, path, headers, body, key):
        api_rules.move_version_to(headers, body)
        body |= {"model": unquote(path.split("/")[-2]), "stream": True}
        api_rules.check_aws(headers, self.service, body["model"], r"(?:us|global)\.anthropic\.(.+?)(?:-v1:0)?", key)

    def error(self, error):
        return {"message": error.message}

    def frame(self, event):
        names = {b":event-type": b"chunk", b":message-type": b"event", b":content-type": b"application/json"}
        head = b"".join(bytes([len(name)]) + name + struct.pack(">BH", 7, len(it)) + it for name, it in names.items())
        payload = json.dumps({"bytes": b64encode(json.dumps(event).encode()).decode()}).encode()
        sizes = struct.pack(">II", len(head) + len(payload) + 16, len(head))
        frame = sizes + struct.pack(">I", crc32(sizes)) + head + payload
        return frame + struct.pack(">I", crc32(frame))


class Vertex(Messages):
    """Google's copy of the Messages API."""

    path = ":streamRawPredict"
    check = staticmethod(api_rules.check_messages_in_a_cloud)

    def admit(self, path, headers, body, key):
        api_rules.move_version_to(headers, body)
        body["model"] = unquote(path.split("/")[-1].partition(":")[0])
        api_rules.check_access(headers, body["model"].partition("@")[0], key)

    def error(self, error):
        return [{"error": {"code": error.status, "status": error.kind, "message": error.message}}]


class ChatCompletions(Dialect):
    """OpenAI's, which other servers imitate. The model's name says whose habits it has."""

    path = "/v1/chat/completions"
    check = staticmethod(api_rules.check_chat)

    def error(self, error):
        return {"error": {"type": error.kind, "code": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        def chunk(delta, finish=None):
            return {**frame, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        frame = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        model, counted = body["model"], {}
        if model == api_rules.ON_OLLAMA:
            frame["system_fingerprint"], counted = "fp_ollama", {"prompt_tokens": _read_by_ollama(body["messages"])}
        deltas, on_message, on_call = _reasoning_of(model, number)
        thoughts[f"call_{number}_0"] = on_message, on_call
        yield from map(chunk, ({"role": "assistant"}, *deltas))
        yield from (chunk({"content": part}) for part in _parts(reply.text))
        for index, (name, arguments) in enumerate(reply.calls):
            opening = {"id": f"call_{number}_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
            pieces = ({"function": {"arguments": part}} for part in _arguments(arguments, reply))
            opening |= {} if index else on_call
            place = 0 if model == api_rules.ON_GEMINI else index
            yield from (chunk({"tool_calls": [{"index": place, **piece}]}) for piece in (opening, *pieces))
        if reply.breaks == "overloaded":
            yield {"error": {"type": "server_error", "message": "Overloaded"}}
        elif reply.fails:
            yield {**chunk({}, "error"), "error": {"code": reply.fails.status, "message": reply.fails.message}}
        elif not reply.breaks:
            stops = {"max_tokens": "length", "refusal": "content_filter", None: "tool_calls" if reply.calls else "stop"}
            yield chunk({}, stops[reply.stop])
            if reply.usage is not None and body.get("stream_options", {}).get("include_usage"):
                usage = {
                    "prompt_tokens": INPUT_TOKENS,
                    "completion_tokens": _output_of(reply),
                    **counted,
                    **reply.usage,
                }
                total = usage["prompt_tokens"] + usage["completion_tokens"]
                yield {**frame, "choices": [], "usage": {"total_tokens": total, **usage}}


class Responses(ChatCompletions):
    """OpenAI's newer one."""

    path = "/responses"
    check = staticmethod(api_rules.check_responses)

    def events(self, body, reply, number, thoughts):
        response = {"id": f"resp_{number}", "object": "response", "status": "in_progress", "error": None, "output": []}
        yield {"type": "response.created", "response": response}
        for index, item in enumerate(items := list(self._items(body, reply, number))):
            thoughts[item["id"]] = item, items[index - 1] if index else None
            empty = {key: "" if key == "arguments" else value for key, value in item.items() if key != "content"}
            yield {"type": "response.output_item.added", "output_index": index, "item": empty}
            if item["type"] == "message" and reply.stop != "refusal":
                yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": reply.text}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": _output_of(reply), **reply.usage}
        if reply.breaks == "overloaded":
            yield {"type": "error", "code": "server_error", "message": "Overloaded", "param": None}
        elif reply.fails:
            error = {"code": reply.fails.kind, "message": reply.fails.message}
            yield {"type": "response.failed", "response": {**response, "status": "failed", "error": error}}
        elif not reply.breaks:
            is_cut = reply.stop == "max_tokens"
            response |= {"status": "incomplete" if is_cut else "completed", "output": items, "usage": usage}
            response["incomplete_details"] = {"reason": "max_output_tokens"} if is_cut else None
            yield {"type": f"response.{response['status']}", "response": response}

    def _items(self, body, reply, number):
        if body["model"] != api_rules.WITHOUT_REASONING:
            sealed = {"encrypted_content": f"sealed-{number}"} if body.get("include") else {}
            yield {"id": f"rs_{number}", "type": "reasoning", "summary": [], **sealed}
        if reply.text:
            is_refusal = reply.stop == "refusal"
            part = (
                {"type": "refusal", "refusal": reply.text}
                if is_refusal
                else {"type": "output_text", "text": reply.text}
            )
            yield {
                "id": f"msg_{number}",
                "type": "message",
                "role": "assistant",
                "phase": "commentary",
                "content": [part],
            }
        for index, (name, arguments) in enumerate(reply.calls):
            ids = {"id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}"}
            call = {"type": "function_call", "name": name, "arguments": "".join(_arguments(arguments, reply))}
            yield {**ids, **call, "status": "completed"}


class ResponsesForCodex(Responses):
    """The same, as far as Codex uses it. A call's arguments are a program for its `exec` tool."""

    def events(self, body, reply, number, thoughts):
        yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
        text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
        calls = (
            {"type": "custom_tool_call", "call_id": f"call_{number}_{index}", "name": name, **arguments}
            for index, (name, arguments) in enumerate(reply.calls)
        )
        for item in (*[text] * bool(reply.text), *calls):
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, **reply.usage}
        usage["total_tokens"] = usage["input_tokens"] + usage["output_tokens"]
        if not reply.breaks:
            yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


class GenerateContent(Dialect):
    """Google's, as far as the Gemini CLI uses it."""

    path = ":streamGenerateContent"

    def error(self, error):
        return {"error": {"code": error.status, "status": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        parts = [{"text": part} for part in _parts(reply.text)]
        parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
        yield from ({"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts[:-1])
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, **reply.usage}
        usage["totalTokenCount"] = usage["promptTokenCount"] + usage["candidatesTokenCount"]
        last = {"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}
        if not reply.breaks:
            yield {"candidates": [last], "usageMetadata": usage}


def dialect_at(path, headers):
    responses = ResponsesForCodex if headers.get("user-agent", "").startswith("codex") else Responses
    others = (ChatCompletions, responses, GenerateContent, Bedrock, BedrockInvoke, Vertex)
    return next((each for each in others if each.path in path), Messages)()


def _reasoning_of(model, number):
    """The deltas with a server's reasoning, and what it wants back on the message and on its first call."""
    halves, thought, signature = ("Thought ", f"{number}."), f"Thought {number}.", f"signature-{number}"
    if model in (api_rules.ON_DEEPSEEK, api_rules.ON_OLLAMA):
        key = "reasoning_content" if model == api_rules.ON_DEEPSEEK else "reasoning"
        return [{key: half} for half in halves], {key: thought}, {}
    if model == api_rules.ON_GEMINI:
        return [], {}, {"extra_content": {"google": {"thought_signature": signature}}}
    if model == api_rules.ON_OPENROUTER:
        block, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x", "index": 1}
        deltas = [{"reasoning": half, "reasoning_details": [{**block, "text": half}]} for half in halves]
        deltas += [{"reasoning_details": [{**block, "signature": signature}, sealed]}]
        return deltas, {"reasoning_details": [{**block, "text": thought, "signature": signature}, sealed]}, {}
    return [], {}, {}


def _read_by_ollama(messages):
    """It keeps the newest messages that fit its window, and cuts a single one that does not."""
    sizes = [len(json.dumps(message)) // 4 for message in messages]
    return next(
        (total for start in range(len(sizes)) if (total := sum(sizes[start:])) <= OLLAMAS_WINDOW), OLLAMAS_WINDOW
    )


def _output_of(reply):
    return 32_000 if reply.stop == "max_tokens" else OUTPUT_TOKENS


def _arguments(arguments, reply):
    """Text stands for itself, so that a script can hold what is not JSON."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return _parts(text[:-1] if reply.stop == "max_tokens" else text)


def _parts(text):
    return [text[start : start + 17] for start in range(0, len(text), 17)]
