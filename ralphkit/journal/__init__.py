"""This package works out from recorded events what runs did, what jobs are doing and what it all cost."""
