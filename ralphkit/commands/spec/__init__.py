"""This package is `ralphkit spec`, which writes specs from an idea or from code, and lints them."""
