"""Holds the bounds that flags share with settings. It imports nothing, which keeps `--help` quick."""

MOST_JOBS = 256
