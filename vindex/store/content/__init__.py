"""What is known of a video's bytes, whichever model embeds it."""
