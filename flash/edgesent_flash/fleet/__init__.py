"""The operator's side of a fleet: its folder, its certificates, its hub, and pushes."""
