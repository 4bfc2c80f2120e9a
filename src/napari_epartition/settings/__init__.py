"""What the user asks for: the options, their checks, and their file."""
