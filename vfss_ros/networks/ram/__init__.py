"""RAM++, of Huang et al., "Open-Set Image Tagging with Multi-Grained Text Supervision"."""
