"""Facts in context: values, definitions, functions and whole scripts. It reads no file itself."""
