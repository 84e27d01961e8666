"""This package runs vendors' coding CLIs headless: one shared way to run them, and each one's flags and stream."""

import shutil


def installed_clis() -> list[str]:
    return list(filter(shutil.which, ("claude", "codex", "gemini", "opencode")))
