"""This package does the work of every command but `build` and `loop`, and prints nothing."""
