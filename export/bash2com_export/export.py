"""A checkpoint becomes a bundle."""

import tempfile
from dataclasses import replace
from pathlib import Path

from bash2com_export.builder import GraphBuilder, Quantisation
from bash2com_export.graphs import decoder_graph, encoder_graph
from bash2com_export.parity import measure_parity
from bash2com_export.weights import WeightFile
from bash2com_model import bundle
from bash2com_model.bundle import Bundle, Manifest
from bash2com_model.checkpoint import Checkpoint
from bash2com_model.network import Chooser
from bash2com_model.runner import Runner

PARITY_PAIRS = 200
# Wider encoders have a few huge activations, which leave too few of 8 bits for the others.
_WIDEST_INTEGER_ENCODER = 512


def export(
    checkpoint: Checkpoint,
    folder: Path,
    quantisation: Quantisation = "int8",
    parity_pairs: int = PARITY_PAIRS,
) -> Bundle:
    """Write a bundle into `folder`. An earlier one there is replaced only by one that has run."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        staging = Path(name)
        weights = WeightFile()
        narrow = checkpoint.network.architecture.encoder.width <= _WIDEST_INTEGER_ENCODER
        files = bundle.files(isinstance(checkpoint.network, Chooser))
        for device, (encoder, decoder) in bundle.GRAPHS.items():
            for file, build, integers in (
                (encoder, encoder_graph, device == "cpu" and narrow),
                (decoder, decoder_graph, device == "cpu"),
            ):
                if file not in files:
                    continue
                graph = build(GraphBuilder(weights, quantisation, integers), checkpoint.network)
                (staging / file).write_bytes(graph.SerializeToString())
        (staging / bundle.WEIGHTS).write_bytes(weights.contents)
        checkpoint.source_tokenizer.save(str(staging / bundle.SOURCE_TOKENIZER), pretty=False)
        checkpoint.target_tokenizer.save(str(staging / bundle.TARGET_TOKENIZER), pretty=False)
        manifest = _manifest(checkpoint, quantisation, staging)
        manifest.write(staging)
        parity = measure_parity(checkpoint, Runner(staging, "cpu"), parity_pairs)
        replace(manifest, parity=parity).write(staging)
        for file in (*files, bundle.MANIFEST):
            (staging / file).replace(folder / file)
        for file in set(bundle.FILES) - set(files):
            (folder / file).unlink(missing_ok=True)
    return Bundle.open(folder)


def _manifest(checkpoint: Checkpoint, quantisation: Quantisation, folder: Path) -> Manifest:
    shape = checkpoint.network.architecture
    recipe, chooses = checkpoint.portable_recipe(), isinstance(checkpoint.network, Chooser)
    return Manifest(
        format=bundle.FORMAT if chooses else 1,
        encoder=recipe["model"]["encoder"],
        quantisation=quantisation,
        parameters=sum(weight.numel() for weight in checkpoint.network.parameters()),
        width=shape.decoder.width,
        heads=shape.decoder.heads,
        decoder_layers=shape.decoder.layers,
        source_limit=shape.source_limit,
        target_limit=shape.target_limit,
        widest_beam=shape.target_words - len(shape.banned_tokens),
        start_token=shape.start_token,
        end_token=shape.end_token,
        recipe=recipe,
        data=checkpoint.data,
        parity={},
        checksums={file: bundle.checksum(folder / file) for file in bundle.files(chooses)},
    )
