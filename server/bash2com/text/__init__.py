"""Text with code in it, and its escaping. Nothing here knows shell."""
