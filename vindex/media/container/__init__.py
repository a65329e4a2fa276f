"""Opens a file and reads its packets, without decoding them."""
