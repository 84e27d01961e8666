"""Shows a prompt, and how many tokens each of its parts takes."""

import sys

from ralphkit.prompts.parts import Prompt
from ralphkit.text import count_tokens, printable
from ralphkit.views.terminal import console, show, styled


def prompt_data(prompt: Prompt) -> dict[str, object]:
    parts = [{"name": part.name, "tokens": count_tokens(part.text)} for part in prompt.parts]
    return {"prompt": prompt.text, "tokens": prompt.tokens, "parts": parts, "shortened": prompt.shortened}


def show_prompt(prompt: Prompt) -> None:
    text = printable(prompt.text) if sys.stdout.isatty() else prompt.text
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
    lines = [styled((f"{count_tokens(part.text):>8,}  {part.name}", "dim")) for part in prompt.parts]
    lines.append(styled((f"{prompt.tokens:>8,}  tokens in all, estimated", "bold")))
    lines += [styled((f"Cut to fit `limits.prompt`: {name}", "yellow")) for name in prompt.shortened]
    show(lines, console(stderr=True))
