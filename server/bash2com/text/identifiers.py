"""The words in the name of a variable or a function."""

import re

# A verb and its object with nothing between them, as in `showcsr`.
_GLUED = re.compile(
    r"^(get|show|create|make|save|install|remove|update|print|check)"
    r"(?!(?:ing|ers?|able|ation|ations|sums?|out|point|opts?|ent|file|list|env)$)([a-z]{3,})$"
)
QUESTIONS = ("is", "has", "have", "can", "should", "needs", "supports", "are")
INITIALS = frozenset([
    "acl", "api", "ca", "cn", "cpu", "crl", "csr", "db", "dh", "dkim", "dns", "gpu", "http", "id",
    "ip", "json", "ldap", "os", "pid", "pki", "sasl", "sql", "ssh", "ssl", "tls", "uri", "url",
    "vpn", "xml",
])  # fmt: skip


def words_of(name: str) -> list[str]:
    found = re.findall(r"IPv\d|[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+", name)
    found = [part for word in found for part in (_GLUED.findall(word) or [(word,)])[0]]
    return [word if word[:2].isupper() and not name.isupper() else word.lower() for word in found]


def asks_a_question(name: str) -> bool:
    return any(
        word in (*QUESTIONS, "exists", "in", "contains", "startswith", "endswith")
        for word in words_of(name)
    )
