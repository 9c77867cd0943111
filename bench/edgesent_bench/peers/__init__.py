"""Other ways to label a text. The module of each route can `load` its contestant."""
