"""Git, processes and folders on this machine."""
