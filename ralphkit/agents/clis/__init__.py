"""The makers' coding CLIs, headless: one way to run them, and for each its flags and its stream."""

import shutil


def installed_clis() -> list[str]:
    return list(filter(shutil.which, ("claude", "codex", "gemini", "opencode")))
