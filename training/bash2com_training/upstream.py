"""Where each public corpus comes from, and reading its files from a folder or a download."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from bash2com_training.errors import TrainingError

Contents = dict[str, bytes]


@dataclass(frozen=True)
class Upstream:
    """A corpus at a pinned commit.

    `urls` maps each file of the corpus's folder to its address. When that file is an archive,
    `members` matches the paths that count, below the archive's top folder. `checksum` covers the
    contents, because the same commit can be packed into different archives.
    """

    name: str
    urls: dict[str, str]
    checksum: str
    members: str | None = None


_RAW = "https://raw.githubusercontent.com"
_BASHEXPLAINER = f"{_RAW}/NTDXYG/BASHEXPLAINER/388322cc251cf031c376bb7616f8ba441fc88928"
_NL2BASH = f"{_RAW}/TellinaTool/nl2bash/466c5fe873ab08c7cc0112ea1521cc6ad9c20992/data/bash"
_MAGNUM = f"{_RAW}/magnumresearchgroup/Magnum-NLC2CMD/e63da427e7f3bbce6d8b16f176fe229f54b4c54f"
_TLDR = "https://github.com/tldr-pages/tldr/archive/08e345f42639f67d99282813247ac670dc6e87cb"
_SHEETS = "https://github.com/cheat/cheatsheets/archive/36bdb99dcfadde210503d8c2dcf94b34ee950e1d"

BASHEXPLAINER = Upstream(
    "bashexplainer",
    {
        "train.csv": f"{_BASHEXPLAINER}/data/first_stage_data/train.csv",
        "valid.csv": f"{_BASHEXPLAINER}/data/first_stage_data/valid.csv",
        "test.csv": f"{_BASHEXPLAINER}/data/first_stage_data/test.csv",
        "test_hyp.csv": f"{_BASHEXPLAINER}/result/test_hyp.csv",
    },
    "59efc8cf77a7357cf34dad1d568faf4f2239b9f119e07f0dc903e5b7d7991a00",
)
NL2BASH = Upstream(
    "nl2bash",
    {"all.cm": f"{_NL2BASH}/all.cm", "all.nl": f"{_NL2BASH}/all.nl"},
    "eb937979543b0146f7fa78f22181f6e09850734e7ae4d8671a19de714c70b0ae",
)
NLC2CMD = Upstream(
    "nlc2cmd",
    {"nl2bash-data.json": f"{_MAGNUM}/src/data/nl2bash-data.json"},
    "3c19ad305c8036ae51185e83453b43ce60cc767abc5f11cba7102b1177e55b33",
)
TLDR = Upstream(
    "tldr",
    {"pages.tar.gz": f"{_TLDR}.tar.gz"},
    "1133c3f604a2eff4676c99d84d79d277e329bc6693d8a49812e29fd661991af5",
    members=r"pages/(common|linux)/[^/]+\.md",
)
CHEATSHEETS = Upstream(
    "cheatsheets",
    {"sheets.tar.gz": f"{_SHEETS}.tar.gz"},
    "d510afa7e80a60775195100bc7f70fb8bf21f1591a7c78cfe8bb15b25f2f4766",
    members=r"[^./][^/]*(?<!\.md)",
)


def read(upstream: Upstream, corpora: Path | None) -> Contents:
    """Return a corpus's files by name: from `corpora` as they are, or downloaded and verified."""
    if corpora is not None:
        return _read_folder(upstream, corpora / upstream.name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "bash2com" / "corpora" / upstream.name
    if all((folder / name).is_file() for name in upstream.urls):
        try:
            return _verified(upstream, folder)
        except TrainingError:
            pass  # A damaged or outdated copy is downloaded again.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, url in upstream.urls.items():
            try:
                with urllib.request.urlopen(url, timeout=60) as response:
                    Path(staging, name).write_bytes(response.read())
            except OSError as error:
                raise TrainingError(
                    f"Cannot download {url}: {error}. Give a folder of corpora with --corpora."
                ) from error
        contents = _verified(upstream, Path(staging))
        for name in upstream.urls:
            Path(staging, name).replace(folder / name)
    return contents


def checksum(contents: Contents) -> str:
    """Return a SHA-256 of the files' names and bytes."""
    digest = hashlib.sha256()
    for name, content in sorted(contents.items()):
        digest.update(name.encode() + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()


def _verified(upstream: Upstream, folder: Path) -> Contents:
    contents = _read_folder(upstream, folder)
    if checksum(contents) != upstream.checksum:
        raise TrainingError(f"The download of {upstream.name} does not match its pinned checksum.")
    return contents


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
