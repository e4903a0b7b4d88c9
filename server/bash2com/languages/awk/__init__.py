"""awk as POSIX defines it, with gawk's common additions."""

from bash2com.languages.awk.outside import Outside, outside_actions
from bash2com.languages.awk.parser import parse
from bash2com.languages.parsing import Hole, walk

__all__ = ["Hole", "Outside", "outside_actions", "parse", "walk"]
