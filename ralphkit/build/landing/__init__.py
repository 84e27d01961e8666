"""This package puts verified changes on the branch, which moves only to code that has passed the gates."""
