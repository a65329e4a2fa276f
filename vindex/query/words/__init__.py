"""Search by words: said, shown on screen, or in an asset's name."""
