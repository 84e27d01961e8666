"""This package sends a build's commits out, as a branch, a pull request or a tag."""
