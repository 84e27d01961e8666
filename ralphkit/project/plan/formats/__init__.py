"""This package reads and edits plans in each file format that ralphkit supports."""
