"""What a library is about: its events, grouped under labels that can be searched for."""
