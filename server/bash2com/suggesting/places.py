"""Names that a request gives in two parts, as in "the file hosts in /etc"."""

import re
from collections.abc import Iterator, Sequence

from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Step

_BETWEEN = re.compile(
    r"((file|folder|directory|dir|script) )?(, )?((which|that) is |it's |its |located )?"
    r"(in|inside|under|within|from)( the| my)?( folder| directory| dir)?( called| named)?"
)
_LISTED = re.compile(r"(, )?(and|or)|,")
_FOLDER = re.compile(r"folder|dir(ectory)?")
_NAMES = ("file", "name", "word", "dotted", "glob", "text")


def located(request: Request) -> Iterator[tuple[str, str]]:
    """The slot of each name, with that of the folder in which it is said to be."""
    slotted = [(at, slot) for at, (_, slot) in enumerate(request.pieces) if slot]
    for end, folder in slotted:
        place = request.slots[folder]
        is_called_so = _FOLDER.fullmatch(place.after) or _FOLDER.search(place.before[-16:])
        if place.kind != "path" and not (is_called_so and place.kind in ("word", "name")):
            continue
        joint, following = _BETWEEN, end
        # In "a, b and c in d", all three are there.
        for start, name in reversed([each for each in slotted if each[0] < end]):
            between = " ".join(word for word, _ in request.pieces[start + 1 : following])
            if request.slots[name].kind in _NAMES and joint.fullmatch(between):
                joint, following = _LISTED, start
                yield name, folder


def is_taken_apart(steps: Sequence[Step], name: Literal, folder: Literal) -> bool:
    """Whether the name is a path of its own, with the folder beside it as another, or nowhere."""
    arguments = [argument for step in steps for argument in step.arguments]
    place = folder.text.rstrip("/")
    roles = {each.name for each in arguments if f"{each.value.text}/".startswith(f"{place}/")}
    is_absent = not any(place in each.value.text for each in arguments)
    return any(
        each.kind == "path" and each.value.text == name.text and (is_absent or each.name in roles)
        for each in arguments
    )
