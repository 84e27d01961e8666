"""This package puts a session's prompt together from parts, within a budget of tokens."""
