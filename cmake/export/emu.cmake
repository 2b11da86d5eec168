# The emulator: kernels are plain C++, whose loads and stores call the runtime.
enable_language(CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "The emu backend needs g++: add -DCMAKE_CXX_COMPILER=g++.")
endif()
add_backend_sources(emu)

function(compile_kernels target is_relocatable)
  add_kernel_objects(${target} CXX ${ARGN})
endfunction()

function(link_toolkit target)
endfunction()
