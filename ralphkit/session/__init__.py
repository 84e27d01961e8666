"""This package runs one fresh agent session, within the limits on money and time."""
