"""Segmenters, which score names in an image, and the masks made from their scores."""
