"""Preparing a Raspberry Pi's card, so that it installs the agent at its next boot."""
