"""What can go wrong with a model. Each message is fit to show to a user as it is."""


class ModelError(Exception):
    """The model cannot be used."""


class BundleError(ModelError):
    """A bundle is missing, damaged or of a newer format."""


class DeviceError(ModelError):
    """The device that was asked for does not work."""


class Cancelled(Exception):
    """The caller no longer wants the answer. This is no fault, so it is not a `ModelError`."""
