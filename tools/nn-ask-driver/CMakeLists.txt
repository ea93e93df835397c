add_executable(nn-ask-driver nn-ask-driver.cpp)
target_link_libraries(nn-ask-driver PRIVATE NNFormats NNRuntimeDrivers)
target_link_options(nn-ask-driver PRIVATE LINKER:--gc-sections)
