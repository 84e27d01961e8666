"""This package decides whether a change may land, by putting it through a list of steps."""
