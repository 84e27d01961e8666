"""The Ralph loop, verified. The command line is the public interface; no module here is."""
