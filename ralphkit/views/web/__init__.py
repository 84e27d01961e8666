"""This package renders the dashboard and the report, which show the same pages."""
