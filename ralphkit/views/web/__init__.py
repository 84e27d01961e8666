"""The dashboard and the report, which show the same pages."""
