"""This package reads and rewrites source code by way of its syntax tree."""
