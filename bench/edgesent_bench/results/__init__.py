"""The types of stored results, and how they are read."""
