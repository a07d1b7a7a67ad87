"""Names: where they come from, and the ids that they keep."""
