"""CAT-Seg (Cho et al.): the costs between cells and names, aggregated into masks."""
