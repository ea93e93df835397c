"""Whose packages the build has."""

import pytest

from support import tools

IS_FROM_CONDA = "\nNN_CONDA:" in (tools.BUILD / "CMakeCache.txt").read_text()


def need_debians(what: str) -> None:
    if IS_FROM_CONDA:
        pytest.skip(f"it needs Debian's {what}")
