"""One policy, and the back ends that enforce it."""
