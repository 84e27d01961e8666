"""This package defines and reads ralphkit.yaml."""
