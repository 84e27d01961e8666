"""This package limits what a command can reach, with bubblewrap or a container."""
