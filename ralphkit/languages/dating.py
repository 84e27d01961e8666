"""Makes `setup` install the versions that a project was last worked on with, where no lock file names them."""

from datetime import date

from ralphkit.languages.preset import Toolchain


def dated_install(command: str, flag: str, day: date | None) -> Toolchain:
    """Return the `setup` for an installer's command, which `flag` keeps to what was published before a day."""
    if not day:
        return Toolchain(setup=[command])
    # An index may give no dates, an old version may no longer build, and an item may ask for a newer one.
    return Toolchain(setup=[f"{command} {flag}={day} || {command}"], dates=[day])
