"""Fixtures that tests of several packages share."""

import os

import pytest

from tiny_model import train_tiny, write_tiny_recipe

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    return write_tiny_recipe(tmp_path_factory.mktemp("tiny-recipe"))


@pytest.fixture(scope="session")
def tiny_run(tiny_recipe, tmp_path_factory):
    """The folder of a run that has learnt `tiny_model.PAIRS`."""
    run = tmp_path_factory.mktemp("tiny-run")
    train_tiny(tiny_recipe, run)
    return run


@pytest.fixture(scope="session")
def tiny_bundle(tiny_run, tmp_path_factory):
    """The folder of a quantised bundle that has learnt `tiny_model.PAIRS`. Copy it to change it."""
    from bash2com_export.export import export
    from bash2com_model.checkpoint import Checkpoint

    return export(Checkpoint.load(tiny_run), tmp_path_factory.mktemp("tiny-bundle")).path
