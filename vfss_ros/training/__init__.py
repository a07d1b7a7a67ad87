"""Fitting the two small networks that ship with the package."""
