# Builds the runtime for ACC2GPU_BACKEND, and gives:
#
#   add_kernels(TARGET [RELOCATABLE] FILE...)  device code; relocatable if it shares routines
#   link_runtime(TARGET)                       after the target's kernels and own libraries
#
# It reads BACKEND_flags, BACKEND_architectures and BACKEND_libraries.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
endif()
# Without NDEBUG: the program's assertions stay as it was exported.
foreach(language C CXX CUDA)
  foreach(type RELEASE RELWITHDEBINFO MINSIZEREL)
    set(CMAKE_${language}_FLAGS_${type} "")
  endforeach()
endforeach()
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_MINSIZEREL -Os)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(NOT ACC2GPU_BACKEND)
  find_program(ACC2GPU_NVCC nvcc)
  find_program(ACC2GPU_HIPCC hipcc)
  if(ACC2GPU_NVCC OR CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    set(ACC2GPU_BACKEND cuda)
  elseif(ACC2GPU_HIPCC)
    set(ACC2GPU_BACKEND hip)
  else()
    message(FATAL_ERROR "Found neither nvcc nor hipcc on PATH. -DACC2GPU_BACKEND=emu needs no GPU.")
  endif()
endif()
if(NOT ACC2GPU_BACKEND MATCHES "^(cuda|hip|emu)$")
  message(FATAL_ERROR "ACC2GPU_BACKEND is '${ACC2GPU_BACKEND}', but must be cuda, hip or emu.")
endif()

# Shared, as the runtime reads the program's imports to see when it may put off a wait.
set(runtime_dir "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB core_sources CONFIGURE_DEPENDS "${runtime_dir}/core/*/*.c")
find_package(Threads REQUIRED)
add_library(acc2gpu-runtime SHARED ${core_sources})
set_target_properties(acc2gpu-runtime PROPERTIES OUTPUT_NAME acc2gpu-${ACC2GPU_BACKEND}
  C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_include_directories(acc2gpu-runtime PRIVATE "${runtime_dir}" PUBLIC "${runtime_dir}/include")
target_compile_definitions(acc2gpu-runtime PRIVATE _GNU_SOURCE
  INTERFACE ACC2GPU_BACKEND_NAME="${ACC2GPU_BACKEND}")
target_compile_options(acc2gpu-runtime PRIVATE -O2)
target_link_libraries(acc2gpu-runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(acc2gpu-runtime PRIVATE LINKER:-z,nodelete
  "--for-linker=--version-script=${runtime_dir}/runtime.map")

function(add_backend_sources folder)
  file(GLOB sources CONFIGURE_DEPENDS "${runtime_dir}/backends/${folder}/*.c")
  target_sources(acc2gpu-runtime PRIVATE ${sources})
endfunction()

set(kernel_flags ${${ACC2GPU_BACKEND}_flags})
include("${runtime_dir}/${ACC2GPU_BACKEND}.cmake")

function(add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 kernels RELOCATABLE "" "")
  compile_kernels(${target} ${kernels_RELOCATABLE} ${kernels_UNPARSED_ARGUMENTS})
endfunction()

# Kernels are a library of their own, so that they get none of the C compiler's flags.
function(add_kernel_objects target language)
  if(NOT TARGET ${target}-kernels)
    add_library(${target}-kernels OBJECT)
    target_include_directories(${target}-kernels PRIVATE "${runtime_dir}/include")
    list(JOIN kernel_flags " " flags)
    target_compile_options(${target}-kernels PRIVATE "SHELL:${flags}")
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}-kernels>)
  endif()
  target_sources(${target}-kernels PRIVATE ${ARGN})
  set_property(SOURCE ${ARGN} PROPERTY LANGUAGE ${language})
endfunction()

# libgomp has acc_ functions of its own, so it follows the runtime.
function(link_runtime target)
  set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE C)
  target_compile_options(${target} PRIVATE "-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/src/=")
  link_toolkit(${target})
  list(JOIN ${ACC2GPU_BACKEND}_libraries " " libraries)
  target_link_libraries(${target} PRIVATE acc2gpu-runtime
    "-Wl,--push-state,--as-needed ${libraries} -lstdc++ -lgomp -lm -Wl,--pop-state")
endfunction()
