"""Results as text tables, SVG charts, and HTML pages that load nothing else."""
