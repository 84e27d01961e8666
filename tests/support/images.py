"""A container image made of this machine's own programs, since tests reach no registry."""

import re
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

PROGRAMS = "bash cat cp echo git grep head id ln ls mkdir printenv rm setsid sh sleep tail touch true".split()  # noqa: SIM905


@contextmanager
def image_in(folder, more_programs=(), installations=()):
    """`installations` are folders that keep their place, with the libraries of the programs in their `bin`."""
    name, archive = f"localhost/ralphkit-test-{uuid4().hex}", folder / "image.tar"
    programs = [shutil.which(program) for program in (*PROGRAMS, *more_programs)]
    linked = [*programs, *(program for each in installations for program in Path(each).glob("bin/*"))]
    libraries = set(re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", *linked], capture_output=True, text=True).stdout))
    with tarfile.open(archive, "w", dereference=True) as tar:
        for program in programs:
            tar.add(program, f"bin/{Path(program).name}")
        for path in (*libraries, *installations):
            tar.add(path)
    subprocess.run(["podman", "import", "--quiet", archive, name], check=True, capture_output=True)
    try:
        yield name
    finally:
        subprocess.run(["podman", "rmi", "--force", name], check=True, capture_output=True)


def containers_of(image):
    return subprocess.check_output(
        ["podman", "ps", "--all", "--quiet", f"--filter=ancestor={image}"], text=True
    ).split()
