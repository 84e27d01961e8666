"""This package gathers the evidence that a change's tests would notice if its code were wrong."""
