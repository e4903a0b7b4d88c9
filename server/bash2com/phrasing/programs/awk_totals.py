"""awk programs that count, add up or find an extreme, and print that at the end."""

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Node, walk
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.programs import awk_vocabulary as vocabulary
from bash2com.phrasing.programs.awk_rules import Rules, is_of_line, is_pure
from bash2com.phrasing.programs.awk_statements import statements
from bash2com.phrasing.programs.awk_terms import LINE, NR, ONE, ZERO, bare
from bash2com.text.wording import Wording


def _added(statement: Node) -> tuple[Node, Node] | None:
    """What a statement adds to, and the amount."""
    match statement:
        case tree.Step("++", target):
            return target, ONE
        case tree.Assign("+=", target, amount):
            return target, amount
        case tree.Assign("=", target, tree.Binary("+", same, amount)) if same == target:
            return target, amount
    return None


class Totals(Rules):
    def total(self) -> Clause | None:
        return self._single() or self._table() or self._extreme()

    def _starts_at_zero(self, *names: Node) -> bool:
        zeroed = [tree.Assign("=", name, ZERO) for name in names]
        special = (*self.words.preset, *vocabulary.VARIABLES)
        plain = all(isinstance(name, tree.Name) and name.name not in special for name in names)
        return plain and all(statement in zeroed for statement in self.begin)

    def _sums(self) -> list[tuple[Node, Node]]:
        """What the only rule adds up, if adding is all that it does."""
        if len(self.main) != 1 or not is_pure(self.main[0].pattern):
            return []
        pattern, body = self.main[0]
        sums = [a for a in map(_added, body) if a and (a[1] == ONE or is_of_line(a[1]))]
        circular = pattern and any(target in walk(pattern) for target, _ in sums)
        return sums if len(sums) == len(body) and not circular else []

    def _single(self) -> Clause | None:
        sums = self._sums()
        match self.end:
            case [tree.Print("print", (printed,), None)] if sums:
                (total, amount), *others = sums
            case _:
                return None
        if not self._starts_at_zero(*(target for target, _ in sums)):
            return None
        pattern = self.main[0].pattern
        over = (" over ", self.lines(pattern)) if pattern else self._in_inputs()
        printed = bare(printed)
        if not others and printed in (total, tree.Binary("+", total, ZERO)):
            if amount == ONE:
                return Clause(gives=("the number of ", self.lines(pattern, "lines")))
            return Clause(gives=(say("the sum of {0}", self.words.subject(amount)), over))
        counts = [target for target, step in others if step == ONE and target != total]
        divisors = counts if others else [] if pattern else [NR]
        if len(others) < 2 and any(printed == tree.Binary("/", total, n) for n in divisors):
            return Clause(gives=(say("the average of {0}", self.words.subject(amount)), over))
        return None

    def _extreme(self) -> Clause | None:
        """`NR == 1 || $2 > m {m = $2} END {print m}`. Only the first test makes that true."""
        match self.main:
            case [
                (
                    tree.Binary(
                        "||", first, tree.Binary(">" | "<" as sign, value, tree.Name() as best)
                    ),
                    body,
                )
            ]:
                kept = body == [tree.Assign("=", best, value)] and first == tree.Binary(
                    "==", NR, ONE
                )
            case _:
                return None
        if not kept or self.end != [tree.Print("print", (best,))] or not self._starts_at_zero(best):
            return None
        which = f"the {'largest' if sign == '>' else 'smallest'} value of "
        named = (which, self.words.subject(value), self._in_inputs())
        return Clause(gives=named) if isinstance(value, tree.Field) and is_of_line(value) else None

    def _in_inputs(self) -> Wording:
        return say(" in {0}", self.inputs) if self.inputs else ()

    def _table(self) -> Clause | None:
        match self._sums(), self.end:
            case [(tree.Element(array, (key,)), amount)], [tree.ForIn(each, walked, body)] if (
                array == walked and is_of_line(key) and not self.begin
            ):
                entry = tree.Element(array, (each,))
            case _:
                return None
        match statements(body):
            case [tree.Print(_, items, None)]:
                shown = [p for i in items for p in (i.items if isinstance(i, tree.Joined) else [i])]
            case _:
                return None
        pattern = self.main[0].pattern
        values = [item for item in shown if not isinstance(item, tree.String)]
        if values not in ([each, entry], [entry, each]) or (pattern and array in walk(pattern)):
            return None
        words = self.words
        tally = (
            self.say("the count of lines")
            if amount == ONE
            else ("the sum of ", words.subject(amount))
        )
        group = self.say("distinct line") if key == LINE else ("value of ", words.subject(key))
        over = (", over ", self.lines(pattern)) if pattern else self._in_inputs()
        return Clause(gives=(tally, " for each ", group, over))
