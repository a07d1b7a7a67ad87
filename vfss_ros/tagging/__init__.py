"""Taggers: an image in, the names of what it shows out."""
