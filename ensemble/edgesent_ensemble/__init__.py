"""The stacking ensemble: the server-side reference for the device's models."""
