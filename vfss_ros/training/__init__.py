"""Fitting the head, the tracker and CAT-Seg to COCO-Stuff."""
