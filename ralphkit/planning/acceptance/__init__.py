"""This package has a session that sees no source write acceptance tests, and acts on their results."""
