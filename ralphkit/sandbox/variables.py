"""The few variables that get into a sandbox unasked."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from ralphkit.sandbox.toolchains import HOME_VARIABLES

_ALWAYS = ("PATH", "PWD", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TERM", "CI", "PYTHONPATH",
    "PYTHONDONTWRITEBYTECODE", "PIP_REQUIRE_VIRTUALENV", "RALPHKIT_JOB", "RALPHKIT_JUNIT", "RALPHKIT_PIDFILE",
    "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "RUSTUP_AUTO_INSTALL", *HOME_VARIABLES)  # fmt: skip
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT")  # fmt: skip
# Without its mirror, an installer would take a stranger's package for a private one of the same name.
_ROUTES = ("*_PROXY", "*_proxy", "PIP_*INDEX*", "PIP_FIND_LINKS", "PIP_TRUSTED_HOST", "UV_INDEX", "UV_*INDEX_URL",
    "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY", "npm_config_registry", "COREPACK_NPM_REGISTRY", "GOPROXY",
    "GOPRIVATE")  # fmt: skip
# npm, for one, would try for over a minute.
_FAIL_AT_ONCE = {"npm_config_offline": "true", "CARGO_NET_OFFLINE": "true", "UV_OFFLINE": "1", "PIP_RETRIES": "0"}


def among(env: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    patterns = list(patterns)
    return {name: value for name, value in env.items() if any(fnmatchcase(name, each) for each in patterns)}


def confined(env: Mapping[str, str], network: bool) -> dict[str, str]:
    home = Path.home()
    # An image may keep these caches where nothing can be written.
    places = {"HOME": str(home), "TMPDIR": "/tmp", "CARGO_HOME": str(home / ".cargo"), "GOPATH": str(home / "go")}
    return among(env, _ALWAYS) | places | (among(env, (*_CERTIFICATES, *_ROUTES)) if network else _FAIL_AT_ONCE)


def certificates() -> list[Path]:
    return [Path(value) for value in among(os.environ, _CERTIFICATES).values() if Path(value).is_absolute()]
