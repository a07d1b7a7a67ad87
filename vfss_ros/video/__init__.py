"""Compressed video, from a file or a camera topic, as images."""
