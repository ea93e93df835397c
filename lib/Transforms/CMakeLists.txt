nn_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

add_subdirectory(Partition)
add_subdirectory(Schedule)
add_subdirectory(Simplify)
