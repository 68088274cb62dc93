"""What a user could run instead, written as a skilled one would."""
