"""The names that callers need before any bundle is loaded, so this loads little else."""

from pathlib import Path
from typing import Final, Literal, get_args

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", Device]
DEVICE_CHOICES: tuple[DeviceChoice, ...] = get_args(DeviceChoice)

NO_MODEL: Final = "none"
# A bundle's folder, the shipped bundle, or no network at all.
ModelChoice = Path | None | Literal["none"]
SEPARATOR = "\t"  # Between the options that a network chooses among.
