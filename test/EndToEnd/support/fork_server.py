"""Starts the compiler's tools by fork, from a copy that has loaded LLVM and MLIR already.

Loading them takes longer than most tests' compiles, and the tests start these tools thousands of
times. Each run is still a process of its own, from main() to its exit status.
"""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path


def build_library(folder: Path) -> Path:
    library, source = folder / "fork_server.so", Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class ForkServer:
    """For one thread. Its runs have our working folder, but the environment of its start."""

    def __init__(self, program: Path, library: Path) -> None:
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.environment = _environment()
        environment = self.environment | {"LD_PRELOAD": str(library), "LD_BIND_NOW": "1"}
        with theirs:
            self.process = subprocess.Popen([program], stdin=theirs.fileno(), env=environment)

    def has_our_environment(self) -> bool:
        return self.environment == _environment()

    def run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        request = b"".join(os.fsencode(argument) + b"\0" for argument in arguments)
        with (
            tempfile.TemporaryFile("w+", errors="replace") as output,
            tempfile.TemporaryFile("w+", errors="replace") as errors,
        ):
            folder = os.open(".", os.O_PATH)
            socket.send_fds(self.socket, [request], [folder, output.fileno(), errors.fileno()])
            os.close(folder)
            if not (reply := self.socket.recv(4)):
                raise ChildProcessError(f"the server of {arguments[0]} has ended")
            status = os.waitstatus_to_exitcode(int.from_bytes(reply, sys.byteorder))
            output.seek(0)
            errors.seek(0)
            return subprocess.CompletedProcess(arguments, status, output.read(), errors.read())

    def close(self) -> None:
        self.socket.close()
        self.process.wait()
