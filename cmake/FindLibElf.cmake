# Finds libelf as the target LibElf::LibElf. Its static archive is preferred, so that the driver runs
# on machines that lack the library.
find_path(LibElf_INCLUDE_DIR gelf.h PATH_SUFFIXES libelf)
find_library(LibElf_LIBRARY NAMES libelf.a elf)

# The archive needs zlib, and zstd too in some versions. Without them the shared library serves.
set(elf_dependencies)
if(LibElf_LIBRARY MATCHES "\\.a$")
  include(CheckLibraryExists)
  set(CMAKE_REQUIRED_QUIET ON)
  foreach(libraries "z" "z;zstd")
    string(MAKE_C_IDENTIFIER "LibElf_LINKS_WITH_${libraries}" links)
    check_library_exists("${LibElf_LIBRARY};${libraries}" elf_strptr "" ${links})
    if(${links})
      set(elf_dependencies ${libraries})
      break()
    endif()
  endforeach()
  if(NOT elf_dependencies)
    unset(LibElf_LIBRARY CACHE)
    find_library(LibElf_LIBRARY elf)
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibElf REQUIRED_VARS LibElf_LIBRARY LibElf_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "On Debian and Ubuntu, install libelf-dev.")

add_library(LibElf::LibElf UNKNOWN IMPORTED)
set_target_properties(LibElf::LibElf PROPERTIES IMPORTED_LOCATION ${LibElf_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${LibElf_INCLUDE_DIR} INTERFACE_LINK_LIBRARIES "${elf_dependencies}")
