"""A cron schedule in words."""

from collections.abc import Callable, Sequence
from itertools import groupby

from bash2com.languages.cron import MONTHS, NICKNAMES, WEEKDAYS, Field, Schedule, parse
from bash2com.phrasing.context import Piece
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed, separated

_MOST_TIMES = 4


def described(value: Value) -> Wording | None:
    """When the job runs, as words that follow its verb: "at 02:30 on Monday to Friday"."""
    if value.text == "@reboot":
        return "when cron starts after a boot"
    schedule = parse(value.program)
    if schedule is None:
        return None
    times, fixed = _times(schedule.minute, schedule.hour)
    days = _days(schedule)
    months = () if schedule.month.complete else (" in ", _months(schedule.month))
    if days is None:
        return (times, " every day" if fixed else "", months)
    monthly = not months and schedule.weekday.complete
    pause = "," if months and not (schedule.day.complete or schedule.weekday.complete) else ""
    return (times, " on ", days, " of each month" if monthly else "", pause, months)


def pieces(value: Value) -> list[Piece]:
    schedule = None if value.text in NICKNAMES else parse(value.program)
    if schedule is None:
        return []
    minute, hour, day, month, weekday = schedule
    either = "; a day that fits either day field counts" if schedule.either_day else ""
    meanings: list[Wording] = [
        "every minute" if minute.complete else _numbered("minute", minute),
        "every hour" if hour.complete else _numbered("hour", hour),
        "any day of the month" if day.complete else (_numbered("day", day), " of the month"),
        "every month" if month.complete else _months(month),
        ("any day of the week" if weekday.complete else _weekdays(weekday), either),
    ]
    fields = zip(schedule, meanings, strict=True)
    return [Piece(value.slice(field.start, field.end), meaning) for field, meaning in fields]


def _times(minute: Field, hour: Field) -> tuple[Wording, bool]:
    """The words, and whether they name times of day."""
    if len(minute.values) * len(hour.values) <= _MOST_TIMES:
        return ("at ", listed(f"{h:02}:{m:02}" for h in hour.values for m in minute.values)), True
    minutes, hours = _even_step(minute, 60), _even_step(hour, 24)
    if minutes:
        each = "every minute" if minutes == 1 else f"every {minutes} minutes"
        if hour.complete:
            return each, False
        if len(_runs(hour.values)) == 1:
            last = f"{hour.values[-1]:02}:{minute.values[-1]:02}"
            return f"{each} from {hour.values[0]:02}:00 to {last}", False
        return (f"{each} during ", _numbered("hour", hour)), False
    at = ("at ", _numbered("minute", minute))
    if hours:
        return (
            at,
            " of every hour" if hours == 1 else f", every {hours} hours from midnight",
        ), False
    return (at, " of ", _numbered("hour", hour)), False


def _even_step(field: Field, cycle: int) -> int | None:
    """`*/7` is not every 7 minutes: it starts again on the hour."""
    step = cycle // len(field.values)
    even = cycle % step == 0 and field.values == tuple(range(0, cycle, step))
    return step if even and step < cycle else None


def _days(schedule: Schedule) -> Wording | None:
    day, weekday = schedule.day, schedule.weekday
    if (any if schedule.either_day else all)((day.complete, weekday.complete)):
        return None
    if day.complete or weekday.complete:
        return _weekdays(weekday) if day.complete else _numbered("day", day)
    if schedule.either_day:
        return (_numbered("day", day), " of the month and also on ", _weekdays(weekday))
    return (_numbered("day", day), " of the month, if that falls on ", _weekdays(weekday, "or"))


def _numbered(unit: str, field: Field) -> Wording:
    values = field.values
    step = values[1] - values[0] if len(values) > 6 else 1
    if step > 1 and values == tuple(range(values[0], values[-1] + 1, step)):
        return (f"{unit}s ", separated(map(str, values[:3]), ", "), f" and so on to {values[-1]}")
    return (f"{unit}{'s' if len(values) > 1 else ''} ", _ranges(values, str))


def _months(field: Field) -> Wording:
    return _ranges(field.values, lambda number: MONTHS[number - 1])


def _weekdays(field: Field, conjunction: str = "and") -> Wording:
    from_monday = sorted(number or 7 for number in field.values)
    return _ranges(from_monday, lambda number: WEEKDAYS[number % 7], conjunction)


def _runs(values: Sequence[int]) -> list[list[int]]:
    groups = groupby(enumerate(values), lambda pair: pair[1] - pair[0])
    return [[value for _, value in group] for _, group in groups]


def _ranges(values: Sequence[int], name: Callable[[int], str], conjunction: str = "and") -> Wording:
    named: list[str] = []
    for run in _runs(values):
        named += [f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return listed(named, conjunction)
