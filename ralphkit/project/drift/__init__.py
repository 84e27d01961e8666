"""This package keeps the lock and compares it with the specs and the code, to find where they have parted."""
