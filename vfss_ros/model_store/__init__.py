"""Where model files are, their checksums, and their downloads."""
