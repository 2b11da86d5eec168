# The files that other builds find us by, the manual, and the .deb and .tar.gz of `cpack`.
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/CMakeFiles/package)

write_basic_package_version_file(${generated}/acc2gpuConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
stage_files(cmake-config ${PROJECT_SOURCE_DIR}/cmake lib/cmake/acc2gpu acc2gpuConfig.cmake)
stage_files(cmake-version ${generated} lib/cmake/acc2gpu acc2gpuConfigVersion.cmake)

function(write_pkg_config name backend)
  get_target_property(toolkit_library acc2gpu-${backend} TOOLKIT_LIBRARY)
  set(link_flags -lstdc++)
  if(backend STREQUAL "multicore")
    set(compile_flags -fopenmp)
    set(link_flags -fopenmp)
  elseif(toolkit_library)
    get_filename_component(folder ${toolkit_library} DIRECTORY)
    string(APPEND link_flags " ${toolkit_library} -Wl,-rpath,${folder}")
  endif()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/acc2gpu.pc.in ${generated}/${name}.pc @ONLY)
  stage_files(pkg-config-${name} ${generated} lib/pkgconfig ${name}.pc)
endfunction()

# acc2gpu-BACKEND.pc for each backend, and acc2gpu.pc for the first.
foreach(backend cuda hip multicore emu)
  if(TARGET acc2gpu-${backend})
    write_pkg_config(acc2gpu-${backend} ${backend})
    if(NOT TARGET pkg-config-acc2gpu)
      write_pkg_config(acc2gpu ${backend})
    endif()
  endif()
endforeach()

install(FILES docs/acc2gpu.1 DESTINATION share/man/man1)
install(DIRECTORY docs samples DESTINATION share/doc/acc2gpu
  PATTERN quickstart EXCLUDE PATTERN *.1 EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The acc2gpu developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The GPU toolkits are not dependencies: a machine needs at most one of them.
set(libclang libclang1)
if(LibClang_INCLUDE_DIR MATCHES "llvm(-[0-9]+)")
  string(APPEND libclang ${CMAKE_MATCH_1})
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "${libclang}, libisl23, libelf1, zlib1g, gcc, g++, binutils, libc6-dev, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nvidia-cuda-toolkit, hipcc")
include(CPack)
