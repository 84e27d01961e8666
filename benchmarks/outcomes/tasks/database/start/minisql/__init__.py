"""This package is an SQL database in memory."""
