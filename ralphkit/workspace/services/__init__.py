"""This package runs the servers, such as a database, that a workspace's commands need."""
