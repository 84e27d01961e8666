"""This package is `ralphkit loop`, which repeats one prompt and needs no specs or plan."""
