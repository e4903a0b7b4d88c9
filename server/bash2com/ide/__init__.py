"""What the server and the command line offer, as plain data."""
