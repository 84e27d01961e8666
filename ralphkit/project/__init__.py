"""This package reads the files that steer a project, which are its settings, specs, plan, signs and lock."""
