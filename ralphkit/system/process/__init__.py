"""This package starts commands, limits them, and ends whatever they leave running."""
