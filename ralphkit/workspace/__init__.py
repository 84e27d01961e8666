"""This package keeps the private clones in which agents and gates run, and runs commands there."""
