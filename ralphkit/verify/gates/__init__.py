"""This package runs gates, which are the project's own test and lint commands, and compares their results."""
