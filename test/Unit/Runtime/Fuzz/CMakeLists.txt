# Built only on request. The decoders are compiled again, for their coverage.
set(runtime ${PROJECT_SOURCE_DIR}/lib/Runtime)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

add_library(nn-fuzzed-decoders OBJECT EXCLUDE_FROM_ALL
  ${runtime}/Isolation/Packet.cpp ${runtime}/Isolation/Ring.cpp)
set_target_properties(nn-fuzzed-decoders PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nn-fuzzed-decoders PUBLIC ${sanitizers})
target_link_options(nn-fuzzed-decoders PUBLIC ${sanitizers})

function(nn_fuzzer name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE nn-fuzzed-decoders nnrt)
endfunction()

nn_fuzzer(nn-fuzz-request RequestFuzzer.cpp)
nn_fuzzer(nn-fuzz-result ResultFuzzer.cpp)
