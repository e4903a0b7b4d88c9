"""The one error of training."""


class TrainingError(Exception):
    """A recipe, a corpus or a run folder cannot be used. The message is fit to show as it is."""
