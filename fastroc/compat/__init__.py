"""scikit-learn's signatures and conventions, and nothing else."""
