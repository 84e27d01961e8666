"""This package reads the result of each test from what a test runner writes, with a file for each format."""
