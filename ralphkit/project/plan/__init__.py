"""This package models the plan, which is the list of items to build."""
