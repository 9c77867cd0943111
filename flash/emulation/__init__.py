"""Trying a flashed card without a Pi. It shows what works, and never how fast."""
