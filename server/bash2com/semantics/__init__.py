"""One command to typed facts. Nothing here knows English, or any other statement."""
