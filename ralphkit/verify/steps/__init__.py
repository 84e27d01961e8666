"""This package has a file for each check of a change, and the lists that put them in order."""
