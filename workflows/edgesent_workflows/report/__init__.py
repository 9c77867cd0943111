"""The report that `build` leaves: its figures, its advice in plain words, and its page."""
