"""This package is the machine that ralphkit runs on: files, git, processes and the `.ralphkit/` folder."""
