"""Time the real pipeline, and its peers, on moving frames."""
