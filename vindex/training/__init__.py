"""Training and evaluation for people: datasets, recipes, and the files that they read and write."""
