"""Defines `Recipe`, which says how one service is started and reached."""

from collections.abc import Mapping
from dataclasses import dataclass, field

PORT_VARIABLE = "RALPHKIT_PORT"


@dataclass(frozen=True)
class Recipe:
    # This command keeps running.
    run: str
    # This command passes once the service answers. The user's own `ready` has to pass too.
    ready: str
    # These variables tell a client where the service is. Those that the user has written come before them.
    variables: Mapping[str, str] = field(default_factory=dict)
    # This command fills the working folder with the data that the service starts from. It is run once, and copied.
    first_data: str = ""
