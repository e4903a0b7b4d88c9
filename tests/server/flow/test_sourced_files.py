import os

import pytest

from bash2com.flow.project import MOST_FILES, Flow
from bash2com.ide.sourced import MOST_SOURCED_BYTES, read_sourced
from bash2com.semantics import terms
from bash2com.shell.script import Script
from lsp_client import CURSOR, Client

LIBRARY = "tidy() { rm old; }\nname=a\n"


@pytest.fixture
def deleted(tmp_path):
    def deleted(code, **files):
        for name, text in files.items():
            path = tmp_path / (name.replace("__", "/") + ".sh")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        flow = Flow(Script(code + "\n", path=(tmp_path / "main.sh").as_posix()), read_sourced)
        effects = flow.root.total().effects
        return {terms.shown(effect.target) for effect in effects if effect.kind == "delete"}

    return deleted


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (". ./inc/lib.sh", True),
        ("source inc/lib.sh", True),
        ('. "$(dirname "$0")/inc/lib.sh"', True),
        ('. "${0%/*}/inc/lib.sh"', True),
        ('here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)\n. "$here/inc/lib.sh"', True),
        ('# shellcheck source=inc/lib.sh\n. "$anywhere"', True),
        ('. "$anywhere/inc/lib.sh"', False),
        ("# shellcheck source=other.sh\n. ./inc/lib.sh", False),
        (". ./lib.sh", False),
        ("sh ./inc/lib.sh", False),
        ("echo . ./inc/lib.sh", False),
    ],
)
def test_which_file_is_meant(deleted, line, found):
    assert deleted(f"{line}\ntidy", inc__lib=LIBRARY) == ({"old"} if found else set())


@pytest.mark.parametrize(
    ("code", "library", "targets"),
    [
        ('. ./lib.sh\nrm "$name"', LIBRARY, {"a"}),
        ('rm "$name"\n. ./lib.sh', LIBRARY, {"$name"}),
        ('name=b\n(. ./lib.sh)\nrm "$name"', LIBRARY, {"b"}),
        ("name=b\n. ./lib.sh", 'rm "$name"\n', {"b"}),
        ('set -- a b\n. ./lib.sh\nrm "$1"', "shift\n", {"$1"}),
        ('set -- a b\n. ./lib.sh\nrm "$1"', LIBRARY, {"a"}),
        ("x='a b'\n. ./lib.sh\nrm $x", "IFS=:\n", {"a b"}),
        ("tidy() { rm new; }\n. ./lib.sh\ntidy", LIBRARY, {"old"}),
        ("tidy() { rm new; }\nc && . ./lib.sh\ntidy", LIBRARY, {"new", "old"}),
    ],
)
def test_what_a_sourced_file_changes(deleted, code, library, targets):
    assert deleted(code, lib=library) == targets


def test_files_may_source_each_other(deleted):
    files = {"a": ". ./b.sh\nrm a\n", "b": ". ./a.sh\n. ./main.sh\n. ./b.sh\nrm b\n"}
    assert deleted(". ./a.sh", **files) == {"a", "b"}


def test_only_so_many_files_are_read(deleted):
    files = {f"lib{number}": f"rm {number}\n" for number in range(MOST_FILES + 5)}
    assert len(deleted("\n".join(f". ./{name}.sh" for name in files), **files)) == MOST_FILES


def test_a_long_chain_of_files_is_cut_short(deleted):
    files = {f"lib{n}": f'rm {n}\nx=$x\n. ./lib{n + 1}.sh\nrm "$x"\n' for n in range(100)}
    found = deleted("x=a\n. ./lib0.sh", **files)
    assert "0" in found and "99" not in found


@pytest.mark.parametrize(("extra", "targets"), [(0, {"a"}), (1, set())])
def test_a_large_file_is_not_read(deleted, tmp_path, extra, targets):
    (tmp_path / "lib.sh").write_bytes(b"rm a\n".ljust(MOST_SOURCED_BYTES + extra, b"#"))
    assert deleted(". ./lib.sh") == targets


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and terminals with names")
def test_only_regular_files_are_read(deleted, tmp_path):
    """Reading the pipe or the terminal would wait for ever."""
    ends = os.openpty()
    (tmp_path / "device").symlink_to(os.ttyname(ends[1]))
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    (tmp_path / "binary").write_bytes(b"rm b\n\0")
    found = deleted(". ./device\n. ./pipe\n. ./folder\n. ./binary\nrm a")
    for end in ends:
        os.close(end)
    assert found == {"a"}


def test_the_server_prefers_unsaved_text_and_sees_changes(tmp_path):
    library, main = tmp_path / "lib.sh", (tmp_path / "main.sh").as_uri()
    library.write_text("tidy() { rm saved_one; }\n")
    with Client() as client:
        client.initialize()
        (cursor,) = client.open(f". ./lib.sh\nti{CURSOR}dy\n", main)

        def hover():
            return client.hover(cursor, main)["contents"]["value"]

        assert "saved_one" in hover()
        client.open("tidy() { rm typed_one; }\n", library.as_uri())
        assert "typed_one" in hover() and "saved_one" not in hover()
        client.edit(18, 21, "two", library.as_uri())
        assert "typed_two" in hover()
        client.close(library.as_uri())
        assert "saved_one" in hover()
        library.write_text("tidy() { rm saved_again; }\n")
        assert "saved_again" in hover()
        library.unlink()
        assert "saved" not in hover()
