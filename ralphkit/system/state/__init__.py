"""This package keeps the `.ralphkit/` folder, through which commands talk to a run and a run to the next."""
