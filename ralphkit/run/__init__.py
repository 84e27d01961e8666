"""This package starts and ends a run, gives it jobs to work in, and commits to the user's branch."""
