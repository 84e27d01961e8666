"""This package has the steps that run the git hooks of the user."""
