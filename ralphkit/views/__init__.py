"""This package renders what people see. Views read events and project files, and decide nothing."""
