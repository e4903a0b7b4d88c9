"""Measures work by counting calls, which unlike time is the same on every run."""

import sys
from itertools import count


def calls_in(work):
    calls = count()
    sys.setprofile(lambda *_: next(calls))
    try:
        work()
    finally:
        sys.setprofile(None)
    return next(calls)
