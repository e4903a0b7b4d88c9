"""awk's patterns in words, as what picks lines."""

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Node, walk
from bash2com.phrasing.clause import say
from bash2com.phrasing.programs.awk_terms import FIRST_FILE, FNR, LINE, NR, Terms, bare, chained
from bash2com.text.wording import Wording, separated


class Patterns(Terms):
    def which(self, pattern: Node) -> Wording:
        """A pattern as what follows "the lines"."""
        match pattern := bare(pattern):
            case tree.Range(tree.Regex() as first, tree.Regex() as last):
                text = "from each one matching {0} to the next matching {1}"
                return say(text, self.inside(first), self.inside(last))
            case tree.Range(
                tree.Binary("==", tree.Name("NR"), tree.Number(low) as first_number),
                tree.Binary("==", tree.Name("NR"), tree.Number(high) as last_number),
            ) if (low + high).isdigit() and 0 < float(low) <= float(high):
                return say("numbered {0} to {1}", self.value(first_number), self.value(last_number))
            case tree.Range(first, tree.Number("0")):
                return say("from the first one {0} on", self.which(first))
            case tree.Range(first, last):
                return say("from each one {0} to the next {1}", self.which(first), self.which(last))
            case tree.Binary("&&" | "||" as operator) if not self._mixed(pattern, operator):
                terms = map(self.which, chained(pattern, operator))
                return separated(terms, " and " if operator == "&&" else " or ")
            case tree.Regex():
                return say("matching {0}", self.inside(pattern))
            case tree.Binary("~" | "!~" as operator, text, regex) if text == LINE:
                return ("matching " if operator == "~" else "not matching ", self.regex(regex))
            case tree.Unary("!", tree.Regex() as unwanted):
                return say("not matching {0}", self.inside(unwanted))
            case tree.Name("NF"):
                return "that have any field"
            case tree.Binary("%", tree.Name("NR"), tree.Number("2")):
                return self.say("with odd line numbers")
            case tree.Binary(
                "==",
                tree.Binary("%", tree.Name("NR"), tree.Number("2")),
                tree.Number("0" | "1" as rest),
            ):
                return self.say(f"with {'even' if rest == '0' else 'odd'} line numbers")
            case tree.Binary(operator, tree.Name("NR" | "FNR" as name), tree.Number(number)) if (
                operator + number in (">1", "!=1", ">=2")
            ):
                return "after the first" if name == "NR" else "after the first of each file"
            case _ if pattern in FIRST_FILE:
                return "in the first file"
        return ("where ", self.test(pattern))

    @staticmethod
    def _mixed(pattern: Node, operator: str) -> bool:
        terms = list(chained(pattern, operator))
        joins = (isinstance(t, tree.Binary) and t.operator in ("&&", "||") for t in terms)
        # `/a/ && NR > 1` is not "matching `a` and after the first", which would count the matches.
        return any(joins) or any(n in (NR, FNR) for term in terms[1:] for n in walk(term))
