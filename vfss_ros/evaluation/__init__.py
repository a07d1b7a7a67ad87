"""Scores the pipeline against labelled images, by the protocol of the paper."""
