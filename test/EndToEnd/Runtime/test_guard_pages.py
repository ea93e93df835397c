"""Other tests rely on the guard pages to show overruns, so this shows that they do."""

import signal
import subprocess
import sys

import pytest

from support import REPOSITORY

OVERRUN = """
import ctypes, sys
import numpy as np
from support.runtime import before_guard_page

library, owner, offset = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3])
new, delete = library._ZnwmSt11align_val_t, library._ZdlPvSt11align_val_t
new.restype = ctypes.c_void_p
array = before_guard_page(np.zeros(10, np.uint8))
memory = new(ctypes.c_size_t(10), ctypes.c_size_t(64))
ctypes.memset((memory if owner == "runtime" else array.ctypes.data) + offset, 1, 1)
delete(ctypes.c_void_p(memory), ctypes.c_size_t(64))
"""


@pytest.mark.parametrize(
    ("owner", "offset", "status"),
    [
        ("runtime", 9, 0),
        ("runtime", 10, -signal.SIGABRT),
        ("runtime", 64, -signal.SIGSEGV),
        ("caller", 9, 0),
        ("caller", 10, -signal.SIGSEGV),
    ],
)
def test_write_past_a_buffer_ends_the_process(runtime, owner, offset, status):
    command = [sys.executable, "-c", OVERRUN, runtime.path, owner, str(offset)]
    assert subprocess.run(command, cwd=REPOSITORY / "test/EndToEnd").returncode == status
