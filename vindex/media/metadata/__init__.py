"""What a file says about itself: size, rate, recording date and timecode."""
