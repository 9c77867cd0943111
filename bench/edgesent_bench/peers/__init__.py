"""Other runtimes and models to compare with. Each module here can `load` its candidate."""
