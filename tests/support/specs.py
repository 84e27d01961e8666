"""Generated specs, as values that can be laid out in many ways and edited in one."""

import textwrap
from dataclasses import dataclass

from hypothesis import strategies as st

WORDS = st.sampled_from(["row", "Key", "café", "must", "not", "42", "3.5", "`--key`", "**bold**", "(so)", "well-known"])
_PHRASES = st.lists(WORDS, min_size=1, max_size=12)


def _several(rows):
    return st.lists(rows, min_size=1, max_size=3)


# Each block is a kind and rows of words.
_BLOCKS = st.tuples(st.sampled_from(["prose", "list", "quote", "table", "code"]), _several(_PHRASES))
_SECTIONS = st.tuples(st.sampled_from(["Errors", "Input", "Output", "Limits"]), st.lists(_BLOCKS, max_size=3))
outlines = st.lists(_SECTIONS, min_size=1, max_size=5)


@dataclass(frozen=True)
class Layout:
    width: int = 1000
    bullet: str = "- "
    padding: int = 1
    fence: str = "```"
    gap: str = "\n\n"
    line_end: str = "\n"
    start: str = ""

    def spec(self, outline):
        blocks = [text for title, body in outline for text in (f"## {title}", *(self._block(*each) for each in body))]
        return self.start + self.gap.join(blocks).replace("\n", self.line_end)

    def _block(self, kind, rows):
        lines = [" ".join(row) for row in rows]
        if kind == "code":
            return "\n".join([self.fence, "# no heading", *lines, self.fence])
        if kind == "table":
            pad = " " * self.padding
            return "\n".join(f"|{pad}{cell}{pad}|" for cell in ["head", "-" * (3 + self.padding), *lines])
        first, rest = {"prose": ("", ""), "quote": ("> ", "> "), "list": (self.bullet, " " * len(self.bullet))}[kind]
        options = {"initial_indent": first, "subsequent_indent": rest, "break_long_words": False}
        return "\n".join(textwrap.fill(line, self.width, **options) for line in lines)


layouts = st.builds(
    Layout,
    width=st.integers(10, 100),
    bullet=st.sampled_from(["- ", "* ", "+ ", "-   "]),
    padding=st.integers(0, 4),
    fence=st.sampled_from(["```", "~~~~"]),
    gap=st.sampled_from(["\n\n", "\n\n\n", "\n \n"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    start=st.sampled_from(["", "\ufeff", "---\nowner: us\n---\n"]),
)
