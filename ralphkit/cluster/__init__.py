"""This package runs attempts on the workers of a Dask cluster, and only `build --cluster` imports it."""

from importlib.util import find_spec

from ralphkit.errors import RalphkitError

if not find_spec("distributed"):
    raise RalphkitError("--cluster needs Dask. Install ralphkit with its extra: `pipx install --force '.[cluster]'`.")
