"""This package is the build loop, which picks an item, has it built and verified, and lands it."""
