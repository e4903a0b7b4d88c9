"""The names of the devices. Command lines import this, so it loads nothing else."""

from typing import Literal, get_args

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", Device]
DEVICE_CHOICES: tuple[DeviceChoice, ...] = get_args(DeviceChoice)
