"""A glob in words."""

from collections.abc import Container

from bash2com.languages.globs import parse
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces.patterns import Describer
from bash2com.semantics.values import Value


def pieces(value: Value, quoted: Container[int] = (), extended: bool = False) -> list[Piece]:
    """Empty if it cannot be read. By default it is as a program such as find receives it."""
    glob = parse(value.program, quoted, extended)
    return Describer(glob).pieces(value) if glob else []
