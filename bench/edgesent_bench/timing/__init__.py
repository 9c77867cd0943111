"""Timing models and peers: text to label, cold starts, and round trips over MQTT."""
