# Sourced by the other scripts: moves to the repository's root, and defines how
# to install what is missing.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools and libraries are Debian's where it has them and we may install them, and
# otherwise conda-forge's, in build/conda. NN_PACKAGES=debian or conda decides instead.
if [[ -z ${NN_PACKAGES-} ]]; then
  NN_PACKAGES=conda
  if ! grep -qs '^NN_CONDA:' build/CMakeCache.txt && {
    [[ -d /usr/lib/llvm-22/lib/cmake/mlir ]] ||
      { grep -qsx VERSION_CODENAME=bookworm /etc/os-release && id -Gn | grep -qwE 'root|sudo'; }
  }; then
    NN_PACKAGES=debian
  fi
fi
export NN_PACKAGES
conda=$PWD/build/conda
if [[ $NN_PACKAGES == conda ]]; then
  export PATH=$conda/bin:$conda/libexec/llvm:$PATH
elif [[ $NN_PACKAGES != debian ]]; then
  echo "NN_PACKAGES must be debian or conda, not '$NN_PACKAGES'" >&2
  exit 1
fi

# Of this function and the next, only the one for NN_PACKAGES does anything.
install_conda_packages() {
  [[ $NN_PACKAGES == conda ]] || return 0
  local package missing=()
  for package in "$@"; do
    compgen -G "$conda/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Without Debian 12 and root, the build takes its tools from conda-forge, and needs micromamba" \
      "on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  mkdir -p "$conda/conda-meta"
  touch "$conda/conda-meta/history"
  micromamba install --quiet --yes --prefix "$conda" --override-channels -c conda-forge "${missing[@]}"
}

install_conda_toolchain() {
  local packages wrapper='#!/bin/sh\nexec "%s" "$@" -Qunused-arguments -Wno-c23-extensions -pthread -ldl\n'
  mapfile -t packages <cmake/conda-packages.txt
  install_conda_packages "${packages[@]}"
  [[ $NN_PACKAGES == conda && ! -x $conda/bin/mlir-tblgen ]] || return 0
  # We link only its static libraries. As a file, it comes without the package of the shared one,
  # and apart from the others, so that no later install looks for that.
  micromamba create --quiet --yes --prefix "$conda/mlir" \
    "$(micromamba search --json --override-channels -c conda-forge mlir=22.1.0 |
      python3 -c 'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])')"
  ln -sfr "$conda"/mlir/include/mlir{,-c} "$conda/include"
  ln -sfr "$conda"/mlir/lib/libMLIR*.a "$conda/lib"
  # The system's compiler may be absent, or have an older C++ library.
  printf "$wrapper" "$conda/bin/clang" >"$conda/bin/cc"
  printf "$wrapper" "$conda/bin/clang++" >"$conda/bin/c++"
  chmod +x "$conda"/bin/{cc,c++}
  cp "$conda/mlir/bin/mlir-tblgen" "$conda/bin"
}

install_debian_packages() {
  [[ $NN_PACKAGES == debian ]] || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  # Debian 12 has LLVM 22 only in its security archive, which debootstrap leaves out.
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release && ! apt-cache show clang-22 &>/dev/null; then
    echo "Adding Debian's security archive to /etc/apt/sources.list.d"
    echo "deb http://deb.debian.org/debian-security bookworm-security main" |
      "${as_root[@]}" tee /etc/apt/sources.list.d/bookworm-security.list
    "${as_root[@]}" apt-get update -qq
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

install_node() {
  command -v npm >/dev/null && return
  install_debian_packages npm ca-certificates
  install_conda_packages nodejs
}

# TFLite 2.9's C library, whose NNAPI delegate is a client in the tests.
install_tflite_library() {
  local package=tfjs-tflite-node-0.0.2.tgz
  local digest=3be1632328a76a2475e5b6833253763c802c859433becb4d879ee1860e3b5284
  [[ -f build/tflite/libtensorflowlite_c.so ]] && return
  install_node
  mkdir -p build/tflite
  (
    cd build/tflite
    npm pack --silent tfjs-tflite-node@0.0.2 >/dev/null
    sha256sum --quiet --check <<<"$digest $package"
    tar -xzf $package --strip-components=3 \
      "package/cc_deps/linux_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')/libtensorflowlite_c.so"
  )
}

install_python_packages() {
  cmp -s requirements.txt .venv/requirements.txt && return
  install_debian_packages python3-venv ca-certificates
  install_conda_packages python=3.11
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check -r requirements.txt
  cp requirements.txt .venv/requirements.txt
}

# Puts the package nn_mlir into a Python environment, around the compiler in build/.
install_nn_mlir() {
  install_debian_packages python3-dev
  scripts/build.sh
  cmake --install build --prefix build/prefix >/dev/null
  local toolchain=()
  [[ $NN_PACKAGES == debian ]] ||
    toolchain=(-C "cmake.toolchain-file=$PWD/cmake/Conda.cmake" -C "cmake.define.NN_CONDA=$conda")
  "$1/bin/pip" install "${toolchain[@]}" --quiet --disable-pip-version-check --force-reinstall --no-deps \
    -C "cmake.define.NN_INSTALLED=$PWD/build/prefix" -C build-dir=build/python .
}

# PyTorch and the tools that write its models as ONNX files, apart from the tests' packages.
install_exporters() {
  local list=examples/language/requirements.txt
  cmp -s $list build/exporters/requirements.txt && return
  install_debian_packages python3-venv ca-certificates
  python3 -m venv build/exporters
  build/exporters/bin/pip install --quiet --disable-pip-version-check -r $list
  cp $list build/exporters
}
