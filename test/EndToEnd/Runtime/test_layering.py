"""The runtime's sources include only what their folder may use."""

import re

import pytest

from support import REPOSITORY

RUNTIME = [REPOSITORY / "lib/Runtime", REPOSITORY / "include/nn/Runtime"]
CLIENTS = [REPOSITORY / name for name in ("lib/NNAPI", "tools/nn-run", "python")]
HOST = REPOSITORY / "tools/nn-driver-host"
FOLDERS = sorted(path.name for path in RUNTIME[0].iterdir() if path.is_dir())
# C++'s own headers have no suffix. These others come with the compiler, or are freestanding C.
PORTABLE = re.compile(r"\w+|(cpuid|immintrin|stddef|stdint)\.h|(sanitizer|nanobind)/.*")


def includes(*folders):
    """Each file, with each name that it includes and the bracket or quote before that."""
    found = [
        (path.relative_to(REPOSITORY).as_posix(), opening, name)
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix in (".h", ".cpp")
        for opening, name in re.findall(r'(?m)^#\s*include\s*([<"])([^>"]+)', path.read_text())
    ]
    assert found
    return found


def usable_from(folder):
    """It and what its library links, directly or not."""
    text = (RUNTIME[0] / folder / "CMakeLists.txt").read_text()
    names = re.findall(r"NNRuntime(\w+)", " ".join(re.findall(r"(?:LINK|PUBLIC) ([^)]*)", text)))
    return {folder}.union(*(usable_from(name) for name in names if name in FOLDERS))


def test_only_a_system_s_own_folder_includes_its_headers():
    outside = [
        (file, name)
        for file, opening, name in includes(*RUNTIME, *CLIENTS, HOST)
        if not re.match(r"lib/Runtime/Platform/\w+/", file)
        if (not PORTABLE.fullmatch(name) if opening == "<" else re.search(r"Platform/\w+/", name))
    ]
    assert outside == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_what_it_links(folder):
    used = {
        match[1]
        for _, _, name in includes(*(root / folder for root in RUNTIME))
        if (match := re.search(r"(?:Runtime|\.\.)/(\w+)/", name))
    }
    assert used <= usable_from(folder)


def test_clients_include_no_private_header():
    private = [
        (file, name) for file, _, name in includes(*CLIENTS) if re.match(r"Runtime/|\.\./", name)
    ]
    assert private == []
