"""The agent behind `edgesent serve`."""
