"""Scores as tables, plots and a page of HTML."""
