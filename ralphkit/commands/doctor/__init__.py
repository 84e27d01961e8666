"""This package implements `doctor`, which checks a set-up before any money is spent on it, and `doctor --fix`."""
