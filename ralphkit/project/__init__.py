"""The files of a project as typed values."""
