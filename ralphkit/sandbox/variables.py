"""Chooses the few environment variables that a sandbox passes on by default."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from ralphkit.languages import ALL_LANGUAGES

_ALWAYS = (
    *("PATH", "PWD", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TERM", "CI"),
    *("RALPHKIT_JOB", "RALPHKIT_JUNIT", "RALPHKIT_PIDFILE", "RALPHKIT_REPORTERS"),
    *ALL_LANGUAGES.passed_variables,
    *ALL_LANGUAGES.toolchain_variables,
)
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    *ALL_LANGUAGES.certificate_variables,
)
_WITH_THE_NETWORK = ("*_PROXY", "*_proxy", *_CERTIFICATES, *ALL_LANGUAGES.registry_variables)


def among(env: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    """Return the variables whose names match one of these glob patterns."""
    patterns = list(patterns)
    return {name: value for name, value in env.items() if any(fnmatchcase(name, each) for each in patterns)}


def confined(env: Mapping[str, str], network: bool) -> dict[str, str]:
    """Return the variables that a command in a sandbox gets, out of the user's `env`."""
    caches = {name: str(Path.home() / folder) for name, folder in ALL_LANGUAGES.home_variables.items()}
    places = {"HOME": str(Path.home()), "TMPDIR": "/tmp", **caches}
    by_network = among(env, _WITH_THE_NETWORK) if network else ALL_LANGUAGES.offline_variables
    return {**among(env, _ALWAYS), **places, **by_network}


def certificates() -> list[Path]:
    """Return the certificate files and folders that the user's environment variables name."""
    return [Path(value) for value in among(os.environ, _CERTIFICATES).values() if Path(value).is_absolute()]
