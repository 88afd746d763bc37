"""Plots. Each function takes records and gives the bytes of an SVG or PNG file."""
