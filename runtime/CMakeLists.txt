# One shared library per backend: shared, so that a process has one present table however many of
# its libraries use OpenACC.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O2) # In debug builds too: every load and store of the emulator calls into it.

# In a folder of their own, since <openacc.h> in /usr/include would lose to GCC's.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h)
stage_files(headers ${CMAKE_CURRENT_SOURCE_DIR}/include include/acc2gpu ${headers})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.c)
add_library(runtime-core OBJECT ${core_sources})
target_include_directories(runtime-core PUBLIC . include)
target_link_libraries(runtime-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# Makes runtime-NAME, the backend's objects, and libacc2gpu-NAME.so.
function(add_backend name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS backends/${folder}/*.c)
  add_library(runtime-${name} OBJECT ${sources})
  target_link_libraries(runtime-${name} PUBLIC runtime-core ${ARGN})
  add_library(acc2gpu-${name} SHARED)
  target_link_libraries(acc2gpu-${name} PRIVATE runtime-core runtime-${name})
  # Exit handlers make the library unsafe to unload.
  target_link_options(acc2gpu-${name} PRIVATE LINKER:-z,nodelete
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/runtime.map)
  set_target_properties(acc2gpu-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS acc2gpu-${name} DESTINATION lib)
endfunction()

function(add_gpu_backend name toolkit usual_root)
  if(NOT TARGET ${toolkit})
    message(STATUS "No ${name} toolkit found: leaving out that backend")
    return()
  endif()
  get_target_property(library ${toolkit} IMPORTED_LOCATION)
  get_filename_component(folder ${library} DIRECTORY)
  # CMake would leave out a folder that is on LIBRARY_PATH. The others serve another machine.
  set(CMAKE_INSTALL_RPATH ${folder} ${usual_root}/lib64 ${usual_root}/lib)
  add_backend(${name} gpu ${toolkit})
  set_target_properties(acc2gpu-${name} PROPERTIES TOOLKIT_LIBRARY ${library})
  string(TOUPPER ${name} upper)
  target_compile_definitions(runtime-${name} PRIVATE ACC2GPU_${upper})
endfunction()

add_backend(emu emu)
add_backend(multicore multicore)

# A toolkit is the one that its compiler belongs to, which is how the driver finds it too.
find_package(CUDAToolkit QUIET)
add_gpu_backend(cuda CUDA::cudart /usr/local/cuda)
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /opt/rocm)
find_package(HipRuntime QUIET)
add_gpu_backend(hip HipRuntime::HipRuntime /opt/rocm)

# What --export puts in every project. The list keeps out files that an earlier build left there.
file(GLOB_RECURSE exported CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  include/*.h core/*.[ch] backends/emu/*.[ch] backends/gpu/*.[ch])
set(scripts acc2gpu.cmake cuda.cmake emu.cmake hip.cmake)
set(shared FindHipRuntime.cmake runtime.map)
stage_files(export-sources ${CMAKE_CURRENT_SOURCE_DIR} share/acc2gpu/runtime ${exported})
stage_files(export-scripts ${PROJECT_SOURCE_DIR}/cmake/export share/acc2gpu/runtime ${scripts})
stage_files(export-shared ${PROJECT_SOURCE_DIR}/cmake share/acc2gpu/runtime ${shared})
stage_files(export-readme ${PROJECT_SOURCE_DIR}/cmake/export share/acc2gpu README.md)
add_dependencies(acc2gpu export-sources export-scripts export-shared export-readme)
string(JOIN "\nruntime/" listed README.md ${exported} ${scripts} ${shared})
file(WRITE ${PROJECT_BINARY_DIR}/share/acc2gpu/files "${listed}\n")
install(FILES ${PROJECT_BINARY_DIR}/share/acc2gpu/files DESTINATION share/acc2gpu)
