"""`bash2com doctor`."""

import platform
from importlib.metadata import PackageNotFoundError, version

from bash2com.cli.terminal import complain
from bash2com.ide.explainer import Explainer
from bash2com.suggesting.suggester import Suggester
from bash2com.text.prose import printable

_RUNTIMES = ("onnxruntime", "onnxruntime-gpu")
_LIBRARIES = ("tokenizers", "tree-sitter", "tree-sitter-bash", "pygls")
_TRIAL = "tar -xzf site.tar.gz -C /var/www"
_REQUEST = "count the lines in notes.txt"


def doctor(explainer: Explainer) -> int:
    """Print what is installed, then load the networks and use each once."""
    _row("bash2com", version("bash2com"))
    _row("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    installed = {name: found for name in (*_RUNTIMES, *_LIBRARIES) if (found := _version(name))}
    for name, found in installed.items():
        _row(name, found)
    if all(name in installed for name in _RUNTIMES):
        complain(
            "onnxruntime and onnxruntime-gpu overwrite each other's files. "
            "Uninstall both, then install bash2com again."
        )
        return 1

    if runner := explainer.load():
        manifest = runner.bundle.manifest
        _row("Bundle", f"{runner.bundle.path} (format {manifest.format}, checksums match)")
        _row("Encoder", manifest.encoder)
        _row("Network", f"{manifest.parameters:,} parameters, {manifest.quantisation}")
        if not manifest.chooses:
            _row("", "it was not trained to choose headlines, so the rules choose them")
        runner.try_gpu()
        _row("Device", f"{runner.device}: {runner.device_reason}")
    trial = explainer.explain_code(_TRIAL)
    _row("Trial", _TRIAL)
    _row("", f"{trial.summary.plain()} ({trial.source})")

    suggester = Suggester(explainer)
    bundle = suggester.load().bundle
    _row("Suggestions", f"{bundle.path} ({bundle.manifest.encoder}, checksums match)")
    _row("Trial", _REQUEST)
    _row("", next((each.code for each in suggester.suggest(_REQUEST)), "no suggestion"))
    return 0


def _version(distribution: str) -> str | None:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def _row(label: str, value: str) -> None:
    print(f"{label:18}{printable(value)}", flush=True)
