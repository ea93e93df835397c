# nn_add_wasm_module(<target> <nn_add_model's arguments>...)
#
# Links the model and the runtime into <target>.wasm, and puts the loader beside it.
function(nn_add_wasm_module target)
  nn_add_model(${target}-model NAME loaded ${ARGN})
  set(empty ${CMAKE_CURRENT_BINARY_DIR}/${target}.c)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_executable(${target} ${empty})
  target_link_libraries(${target} PRIVATE ${target}-model)

  # What the loader calls.
  set(exports loaded_model aligned_alloc free nn_last_error)
  foreach(name describe describe_input describe_output find_entry)
    list(APPEND exports nn_model_${name})
  endforeach()
  foreach(name for_model set_entry set_input set_input_shape set_output run
               hold_outputs describe_output get_output reset_state)
    list(APPEND exports nn_execution_${name})
  endforeach()
  list(TRANSFORM exports PREPEND LINKER:--export=)
  target_link_options(${target} PRIVATE -mexec-model=reactor ${exports}
    LINKER:--stack-first,-z,stack-size=1048576 $<$<NOT:$<CONFIG:Debug>>:-s>)
  file(COPY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../share/nn-mlir/javascript/
    DESTINATION ${CMAKE_CURRENT_BINARY_DIR} FILES_MATCHING PATTERN nn-mlir.*)
endfunction()
