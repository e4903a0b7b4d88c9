"""jq's filters, as version 1.7 reads them."""

from bash2com.languages.jq.parser import parse
from bash2com.languages.parsing import Hole, walk

__all__ = ["Hole", "parse", "walk"]
