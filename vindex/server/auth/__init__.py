"""Who may ask, and which assets they may see."""
