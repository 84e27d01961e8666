"""This package reads and writes git repositories, by calling the `git` program."""
