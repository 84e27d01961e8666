"""Which files are source code."""

from posixpath import splitext

_ENDINGS = """
    c cc clj cpp cs cxx dart el erl ex exs fs go groovy h hpp hs java jl js jsx cjs mjs kt lua m ml nim php pl py r rb
    rs scala sh sql svelte swift tf ts tsx vue zig
"""
_KNOWN = frozenset(f".{ending}" for ending in _ENDINGS.split())


def is_source(path: str) -> bool:
    return splitext(path)[1].lower() in _KNOWN
