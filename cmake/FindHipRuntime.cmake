# Defines HipRuntime::HipRuntime: AMD's HIP library, for C. HIP's own package needs C++ and clang.
find_program(HipRuntime_COMPILER hipcc)
# As in the driver: the toolkit is where a link to hipcc leads. A script may lie far from it, and is
# asked.
get_filename_component(hipcc "${HipRuntime_COMPILER}" REALPATH)
if(NOT hipcc MATCHES "/hipcc$")
  set(hipcc "${HipRuntime_COMPILER}")
endif()
get_filename_component(hip_root "${hipcc}/../.." ABSOLUTE)
if(NOT EXISTS "${hip_root}/include/hip")
  execute_process(OUTPUT_VARIABLE hip_settings ERROR_QUIET COMMAND
    ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd HIPCC_VERBOSE=2 ${hipcc} --short-version)
  string(REGEX MATCH "HIP_PATH=([^\n]*)" hip_root "${hip_settings}")
  set(hip_root "${CMAKE_MATCH_1}")
endif()
find_path(HipRuntime_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${hip_root}/include)
find_library(HipRuntime_LIBRARY amdhip64 HINTS ${hip_root}/lib)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(HipRuntime DEFAULT_MSG HipRuntime_LIBRARY HipRuntime_INCLUDE_DIR)
if(HipRuntime_FOUND)
  add_library(HipRuntime::HipRuntime UNKNOWN IMPORTED)
  set_target_properties(HipRuntime::HipRuntime PROPERTIES
    IMPORTED_LOCATION ${HipRuntime_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${HipRuntime_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
endif()
