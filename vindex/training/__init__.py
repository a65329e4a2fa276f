"""Training and evaluation: datasets, recipes, and the files that they read and write."""
