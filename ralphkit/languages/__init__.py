"""This package holds what ralphkit knows about each programming language and its tools, a file for each."""
