"""A small MCP server, on stdio. Its one tool, `tell`, answers with a word."""

import json
import os
import sys

TOOL = {"name": "tell", "description": "Tells the word.", "inputSchema": {"type": "object", "properties": {}}}


def answer(request, word):
    version = request.get("params", {}).get("protocolVersion")
    about = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "own", "version": "1"}}
    results = {
        "initialize": about,
        "ping": {},
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": f"The word is {word}."}]},
    }
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    outcome = {"result": results[request["method"]]} if request["method"] in results else unknown
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(answer(request, os.environ["WORD"]), flush=True)
