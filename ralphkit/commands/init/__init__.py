"""This package is `ralphkit init`, which writes a project's first settings and steering files."""
