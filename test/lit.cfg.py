# ruff: noqa: F821  (lit defines `config`)
import os
import sys

import lit.formats

config.name = "nn-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.nn_source_dir, "test")
config.test_exec_root = os.path.join(config.nn_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.nn_binary_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
    ]
)
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%docs", os.path.join(config.nn_binary_dir, "docs")))
config.substitutions.append(("%root", config.nn_source_dir))
runtime = os.path.join(config.nn_binary_dir, "lib", "libnnrt.a")
config.substitutions.append(("%runtime", f"{runtime} -lstdc++ -lm -pthread -ldl"))
