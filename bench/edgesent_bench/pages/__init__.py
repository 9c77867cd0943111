"""Reports, each as one HTML file that needs nothing else."""
