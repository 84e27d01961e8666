"""The rules of planning and building. They emit events and never print."""
