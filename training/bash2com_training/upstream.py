"""Where each public corpus comes from, and reading its files from a folder or a download."""

import io
import json
import re
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pooch

from bash2com_training.errors import TrainingError

Contents = dict[str, bytes]


@dataclass(frozen=True)
class Upstream:
    """A corpus at a pinned commit.

    `urls` maps each file of the corpus's folder to its address. When that file is an archive,
    `members` matches the paths that count, below the archive's top folder. `checksum` is the
    SHA-256 of the files as one JSON object, because a commit can be packed into different archives.
    """

    name: str
    urls: dict[str, str]
    checksum: str
    members: str | None = None


_RAW = "https://raw.githubusercontent.com"
_BASHEXPLAINER = f"{_RAW}/NTDXYG/BASHEXPLAINER/388322cc251cf031c376bb7616f8ba441fc88928"
_MAGNUM = f"{_RAW}/magnumresearchgroup/Magnum-NLC2CMD/e63da427e7f3bbce6d8b16f176fe229f54b4c54f"
_TLDR = "https://github.com/tldr-pages/tldr/archive/08e345f42639f67d99282813247ac670dc6e87cb"

BASHEXPLAINER = Upstream(
    "bashexplainer",
    {
        "train.csv": f"{_BASHEXPLAINER}/data/first_stage_data/train.csv",
        "valid.csv": f"{_BASHEXPLAINER}/data/first_stage_data/valid.csv",
        "test.csv": f"{_BASHEXPLAINER}/data/first_stage_data/test.csv",
        "test_hyp.csv": f"{_BASHEXPLAINER}/result/test_hyp.csv",
    },
    "ab5f8521fd6f9495340b4a9b709cfa0caec76dfee7cbe0074764b8ac433b5675",
)
NLC2CMD = Upstream(
    "nlc2cmd",
    {"nl2bash-data.json": f"{_MAGNUM}/src/data/nl2bash-data.json"},
    "3debbe04d970b7204ba1efc09d7bb92736a4dab6a95fcea1b5b56152f3f1c2b9",
)
TLDR = Upstream(
    "tldr",
    {"pages.tar.gz": f"{_TLDR}.tar.gz"},
    "e9ad8dd3474a198479afa0d718e480457bb993f28a699731e4b9b7f4aa649609",
    members=r"pages/(common|linux)/[^/]+\.md",
)


def read(upstream: Upstream, corpora: Path | None) -> Contents:
    """Return a corpus's files by name: from `corpora` as they are, or downloaded and verified."""
    if corpora is not None:
        return _read_folder(upstream, corpora / upstream.name)

    def download(_name: str, target: str, _pooch: object) -> None:
        files = {name: content.decode() for name, content in _download(upstream).items()}
        Path(target).write_text(json.dumps(files), encoding="ascii")

    folder = pooch.os_cache("bash2com") / "corpora"
    name = f"{upstream.name}.json"
    try:
        kept = pooch.retrieve(name, upstream.checksum, name, folder, downloader=download)
    except ValueError as error:
        raise TrainingError(
            f"The download of {upstream.name} does not match its pinned checksum."
        ) from error
    return {name: text.encode() for name, text in json.loads(Path(kept).read_bytes()).items()}


def _download(upstream: Upstream) -> Contents:
    with tempfile.TemporaryDirectory() as folder:
        for name, url in upstream.urls.items():
            try:
                pooch.HTTPDownloader(timeout=60)(url, Path(folder, name), None)
            except OSError as error:
                raise TrainingError(
                    f"Cannot download {url}: {error}. Give a folder of corpora with --corpora."
                ) from error
        return _read_folder(upstream, Path(folder))


def _read_folder(upstream: Upstream, folder: Path) -> Contents:
    try:
        files = {name: (folder / name).read_bytes() for name in upstream.urls}
        if upstream.members is None:
            return files
        (packed,) = files.values()
        contents = {}
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                wanted = member.isfile() and re.fullmatch(upstream.members, name)
                if wanted and (file := archive.extractfile(member)):
                    contents[name] = file.read()
        return dict(sorted(contents.items()))
    except (OSError, EOFError, tarfile.TarError) as error:
        raise TrainingError(f"Cannot read the corpus {upstream.name}: {error}") from error
