"""What image files say besides their pixels: reading it, leaving out what is private, and writing the credits."""
