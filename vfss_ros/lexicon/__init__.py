"""The names that can be found, their vectors, and the reading of phrases."""
