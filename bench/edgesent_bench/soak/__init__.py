"""`edgesent soak`: an agent under faults and load, bounded in count and time."""
