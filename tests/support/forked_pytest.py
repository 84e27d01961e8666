"""A gate can run real pytest in a fork of a process that has imported it already, which takes a third of the time.

The tests call `forked_pytest`, which starts this file as the server.
"""

import gc
import marshal
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from select import select

import pytest

# The server answers with what pytest has printed, and then with one byte for its exit code.
CLIENT = """
import marshal, os, socket, sys
line = socket.socket(socket.AF_UNIX)
line.connect(sys.argv[1])
line.sendall(marshal.dumps((sys.argv[2:], os.getcwd(), dict(os.environ))))
answer = line.makefile("rb").read()
sys.stdout.buffer.write(answer[:-1])
sys.exit(answer[-1])
"""
WITHOUT_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@contextmanager
def forked_pytest(env):
    """Yields a shell command that does what `python -m pytest` does, with no plug-ins."""
    # The path of a socket must be shorter than those of pytest's own folders can be.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{folder}/socket")
        door.listen()
        Path(folder, "client.py").write_text(CLIENT)
        server, env = [sys.executable, "-P", __file__, str(door.fileno())], env | WITHOUT_PLUGINS
        with subprocess.Popen(server, cwd=folder, env=env, stdin=subprocess.PIPE, pass_fds=[door.fileno()]):
            door.close()
            yield shlex.join([sys.executable, "-I", "-S", f"{folder}/client.py", f"{folder}/socket"])


def run_pytest(line):
    args, cwd, env = marshal.load(line.makefile("rb"))
    os.dup2(line.fileno(), 1)
    os.dup2(line.fileno(), 2)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env | WITHOUT_PLUGINS)
    sys.path.insert(0, cwd)
    code = pytest.main(args)
    sys.stdout.flush()
    os._exit(code)


def serve(door):
    """It ends when its input is closed."""
    pytest.main(["-qq", "--junitxml=report.xml"])  # With no test to run, this loads what pytest imports late.
    sys.dont_write_bytecode = True  # As ralphkit sets it for a gate.
    gc.freeze()
    while sys.stdin not in select([door, sys.stdin], [], [])[0]:
        with door.accept()[0] as line:
            if not (pid := os.fork()):
                run_pytest(line)
            line.sendall(bytes([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) % 256]))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
