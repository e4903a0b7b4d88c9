"""Commands whose arguments are a small language, which a glossary entry cannot describe."""
