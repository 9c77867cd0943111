"""Whole jobs as library functions. The command line only calls them."""
