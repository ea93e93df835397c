# Sourced by the other scripts: moves to the repository's root, and defines how
# to install what is missing.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

install_debian_packages() {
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
  command -v npm >/dev/null || install_debian_packages npm ca-certificates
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
      "package/cc_deps/linux_$(dpkg --print-architecture)/libtensorflowlite_c.so"
  )
}

install_python_packages() {
  cmp -s requirements.txt .venv/requirements.txt && return
  install_debian_packages python3-venv ca-certificates
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check -r requirements.txt
  cp requirements.txt .venv/requirements.txt
}

# Puts the package nn_mlir into a Python environment, around the compiler in build/.
install_nn_mlir() {
  install_debian_packages python3-dev
  scripts/build.sh
  cmake --install build --prefix build/prefix >/dev/null
  "$1/bin/pip" install --quiet --disable-pip-version-check --force-reinstall --no-deps \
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
