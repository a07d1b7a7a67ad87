"""Segmenters: an image and names in, a score for each name and place out."""
