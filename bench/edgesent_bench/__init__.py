"""Measuring speed, memory and accuracy, and reporting them."""
