"""Full-text indexes of speech, on-screen text and names."""
