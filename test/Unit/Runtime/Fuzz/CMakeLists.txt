# Built only on request. The decoders are compiled again, for their coverage.
set(runtime ${PROJECT_SOURCE_DIR}/lib/Runtime)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

function(nn_fuzzer name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source}
    ${runtime}/Isolation/Packet.cpp ${runtime}/Isolation/Ring.cpp)
  target_include_directories(${name} PRIVATE ${runtime})
  target_compile_options(${name} PRIVATE ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
  target_link_libraries(${name} PRIVATE nnrt)
endfunction()

nn_fuzzer(nn-fuzz-request RequestFuzzer.cpp)
nn_fuzzer(nn-fuzz-result ResultFuzzer.cpp)
