"""This package runs the Ralph loop and verifies its work. Only the command line and `ralphkit.agents` are public."""
