"""What commands do besides the loop."""
