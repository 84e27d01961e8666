"""This package reads which commands a project's own CI, task runners and hooks run."""
