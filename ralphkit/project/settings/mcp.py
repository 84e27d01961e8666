"""Defines an entry under `mcp` in ralphkit.yaml: a server of the Model Context Protocol that sessions may use."""

import re

import msgspec

from ralphkit.project.settings.values import Keys, NonEmptyText

_ADDRESS = re.compile(r"https?://\S+")
# Every CLI takes such a name, and puts it into the names of the server's tools.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


class McpServer(Keys, frozen=True):
    run: NonEmptyText | None = None
    """The command that starts it, in the sandbox"""
    url: NonEmptyText | None = None
    """Or its address, for streamable HTTP"""
    env: dict[str, str] = msgspec.field(default_factory=dict)
    """Variables for the command. `${NAME}` in a value is your own variable."""
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    """Headers for the address, likewise"""

    def __post_init__(self) -> None:
        if bool(self.run) == bool(self.url):
            raise ValueError("a server needs either `run` or `url`")
        if self.url and not _ADDRESS.fullmatch(self.url):
            raise ValueError("a server's `url` starts with http:// or https://")
        if self.env if self.url else self.headers:
            raise ValueError("`env` goes with `run`, and `headers` with `url`")
        for name in (name for name in self.env if not (name.isascii() and name.isidentifier())):
            raise ValueError(f"`{name}` cannot be the name of a variable")
        for name, value in self.headers.items():
            # The value may be a secret, so the message has only the one character.
            if odd := re.search(r"[^\t -~]", name + value):
                raise ValueError(f"the header `{name}` has U+{ord(odd[0]):04X}, which is not plain ASCII. Type it anew")


def spelled_out(servers: object) -> object:
    """Return the value of `mcp` with its shorthands spelled out: text is a server's address, or else its command."""
    if not isinstance(servers, dict):
        return servers
    for name in (name for name in servers if not _NAME.fullmatch(str(name))):
        problem = f"`{name}` cannot name a server. Start with a letter, and use letters, digits, `-` and `_`"
        raise msgspec.ValidationError(f"{problem} - at `$.mcp`")
    return {name: _from_text(server) if isinstance(server, str) else server for name, server in servers.items()}


def _from_text(text: str) -> dict[str, str]:
    return {"url" if _ADDRESS.fullmatch(text) else "run": text}
