"""Scripts that rebuild the shipped models. They run from a clone, and are not installed."""
