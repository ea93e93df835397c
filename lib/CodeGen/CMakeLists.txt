nn_tablegen(CodeGen/Passes.td CodeGen/Passes.h.inc -gen-pass-decls -name CodeGen)

add_subdirectory(CPU)
add_subdirectory(Common)
add_subdirectory(GPU)
add_subdirectory(Kernel)
add_subdirectory(Upgrade)
