import functools
import hashlib
import io
import json
import tarfile
import threading
from dataclasses import replace
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bash2com_training import corpora, upstream
from bash2com_training.errors import TrainingError

PAGE = "# ls\n\n> Lists.\n\n- List [a]ll of `it`:\n\n`ls -a {{path}}`\n\n- List:\n\n`ls`\n"


def write_archive(path, files, top="top"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def test_tldr(tmp_path):
    pages = {"pages/linux/ls.md": PAGE, "pages/osx/ls.md": PAGE, "pages.fr/common/ls.md": PAGE}
    write_archive(tmp_path / "tldr" / "pages.tar.gz", pages)
    assert corpora.tldr(tmp_path) == [("ls -a {{path}}", "List [a]ll of `it`"), ("ls", "List")]


def test_the_paper_split_has_lower_case_comments(tmp_path):
    (tmp_path / "bashexplainer").mkdir()
    for name in upstream.BASHEXPLAINER.urls:
        (tmp_path / "bashexplainer" / name).write_text('code,nl\n"cut -d, Path",split _FILE\n')
    assert corpora.paper_split(tmp_path, "test") == [("cut -d, Path", "split _file")]


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(TrainingError, match="Cannot read the corpus tldr"):
        corpora.tldr(tmp_path)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The path of the archive that a local server gives out in place of tldr's upstream."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        local = replace(
            upstream.TLDR,
            urls={"pages.tar.gz": f"http://127.0.0.1:{server.server_port}/commit.tar.gz"},
            checksum=hashlib.sha256(json.dumps({"pages/common/ls.md": PAGE}).encode()).hexdigest(),
        )
        monkeypatch.setattr(upstream, "TLDR", local)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield tmp_path / "commit.tar.gz"
        server.shutdown()


def test_a_download_is_verified_by_its_contents_and_cached(served, tmp_path):
    write_archive(served, {"README.md": "more", "pages/common/ls.md": PAGE}, top="tldr-08e345f")
    assert len(corpora.tldr(None)) == 2
    (tmp_path / "cache/bash2com/corpora/tldr.json").write_text("damaged")
    assert len(corpora.tldr(None)) == 2
    served.unlink()
    assert len(corpora.tldr(None)) == 2


def test_a_changed_download_is_refused_and_not_kept(served, tmp_path):
    write_archive(served, {"pages/common/ls.md": PAGE + "changed"})
    with pytest.raises(TrainingError, match="does not match its pinned checksum"):
        corpora.tldr(None)
    assert list((tmp_path / "cache/bash2com/corpora").iterdir()) == []


def test_a_failed_download_names_the_remedy(served):
    with pytest.raises(TrainingError, match=r"Cannot download .*404.*--corpora"):
        corpora.tldr(None)
