"""The Ralph loop, verified. The command line is the public interface, and of the modules only `agents`."""
