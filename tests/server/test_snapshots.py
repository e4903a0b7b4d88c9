import pytest

import snapshots

COMMANDS = snapshots.commands()


@pytest.mark.parametrize("name", COMMANDS)
def test_wording_is_as_pinned(name):
    pinned = (snapshots.FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    now = snapshots.rendered(COMMANDS[name]).splitlines()
    changed = sorted(set(pinned) ^ set(now))[:20]
    same = pinned == now
    assert same, f"Run `python tools/snapshots.py` and read the diff: {changed}"
