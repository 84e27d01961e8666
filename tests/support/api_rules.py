"""The requests that the providers' APIs refuse."""

import json

KEY = "sk-loopback"
MODELS = (
    "claude-sonnet-5-6",
    "claude-opus-5-6",
    "claude-unpriced-9",
    "claude-sonnet-4-6",
    "gpt-5",
    "gpt-6.3-astra",
    "gemini-2.5-pro",
    "local",
)
FIELDS = {
    "model",
    "max_tokens",
    "messages",
    "stream",
    "system",
    "tools",
    "tool_choice",
    "cache_control",
    "output_config",
}
SCHEMA_KEYWORDS = {"type", "properties", "required", "description", "items", "enum", "additionalProperties"}


class Refusal(Exception):
    def __init__(self, message, status=400, kind="invalid_request_error"):
        super().__init__(message)
        self.status, self.kind = status, kind


def require(condition, *refusal):
    if not condition:
        raise Refusal(*refusal)


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prefix_of(body, messages):
    """All that a thinking block's signature covers."""
    return json.dumps([body.get("tools"), body.get("system"), messages], sort_keys=True)


def check_access(headers, model, right_key):
    key = headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("authorization", "")
    require(key.removeprefix("Bearer ") == right_key, "invalid API key", 401, "authentication_error")
    require(model in MODELS, f"model: {model}", 404, "not_found_error")


def check_chat(headers, body, thoughts):
    require(body.get("stream"), "stream is required")
    for tool in body.get("tools", ()):
        check_schema(tool["function"]["parameters"])
    unanswered = []
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in unanswered, "a tool message must answer a call")
            unanswered.remove(message["tool_call_id"])
        else:
            require(not unanswered, "each call needs a tool message")
            require(message.get("tool_calls") != [], "tool_calls: expected at least one")
            unanswered = [each["id"] for each in message.get("tool_calls", ())]
    require(not unanswered, "each call needs a tool message")


def check_messages(headers, body, thoughts):
    """`thoughts` has, for each signature that was issued, its text and the request that led to it."""
    require(headers.get("anthropic-version"), "anthropic-version: header is required")
    require(not set(body) - FIELDS, f"{set(body) - FIELDS}: Extra inputs are not permitted")
    require(body.get("max_tokens", 0) > 0 and body.get("stream"), "max_tokens and stream are required")
    require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool_choice: forcing is not supported")
    for tool in body.get("tools", ()):
        require(tool["input_schema"].get("type") == "object", "input_schema.type: must be object")
        check_schema(tool["input_schema"])
    messages = body["messages"]
    marks = sum("cache_control" in block for message in messages for block in blocks(message))
    require(marks + ("cache_control" in body) <= 4, "A maximum of 4 blocks with cache_control may be provided")
    require(messages and messages[0]["role"] == messages[-1]["role"] == "user", "must start and end with the user")
    unanswered = []
    for position, message in enumerate(messages):
        content = blocks(message)
        require(content, "messages must have non-empty content")
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(sorted(answered) == unanswered, "each tool_use needs one tool_result in the next message")
        unanswered = sorted(block["id"] for block in content if block["type"] == "tool_use")
        for block in content:
            require(block["type"] != "text" or block["text"].strip(), "text blocks must not be blank")
            require(not block.get("is_error") or block["content"], "an error's content cannot be empty")
            require("parsed_output" not in block, "parsed_output: Extra inputs are not permitted")
        if message["role"] == "assistant":
            thought = content[0]
            require(thought["type"] == "thinking", "an assistant message must start with its thinking block")
            issued = (thought["thinking"], prefix_of(body, messages[:position]))
            require(thoughts.get(thought["signature"]) == issued, "the conversation before this block was modified")


def check_schema(schema):
    require(not set(schema) - SCHEMA_KEYWORDS, f"input_schema: unsupported {set(schema) - SCHEMA_KEYWORDS}")
    for inner in schema.get("properties", {}).values():
        check_schema(inner)
