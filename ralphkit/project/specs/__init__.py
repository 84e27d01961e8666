"""This package splits specs into sections, fingerprints them and lints them."""
