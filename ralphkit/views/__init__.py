"""This package turns events and results into what people see, and decides nothing."""
