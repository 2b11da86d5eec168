find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
endif()
option(ACC2GPU_REQUIRE_ALL "Fail, rather than skip tests, where a tool is missing" OFF)
find_program(PYTHON python3)

function(add_skipped_test name reason)
  if(TEST ${name})
    return()
  endif()
  if(ACC2GPU_REQUIRE_ALL)
    message(FATAL_ERROR "Cannot run the ${name} tests: ${reason}")
  endif()
  message(STATUS "The ${name} tests will be skipped: ${reason}")
  add_test(NAME ${name} COMMAND sh -c "echo ${reason} && exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# One executable for each NAME_test.c in `folder`, with the folder's other sources as its helpers.
function(add_unit_tests label folder)
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/*_test.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c unit/main.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  add_library(${label}-helpers STATIC ${helpers})
  target_include_directories(${label}-helpers PUBLIC unit)
  target_link_libraries(${label}-helpers PUBLIC PkgConfig::CHECK ${ARGN})
  foreach(source IN LISTS tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${label}-${name} ${source})
    target_link_libraries(${label}-${name} PRIVATE ${label}-helpers ${ARGN})
    add_test(NAME ${label}/${name} COMMAND ${label}-${name})
    set_tests_properties(${label}/${name} PROPERTIES ENVIRONMENT CK_TIMEOUT_MULTIPLIER=30)
  endforeach()
endfunction()

if(CHECK_FOUND)
  add_unit_tests(unit unit translator)
  add_unit_tests(runtime unit/runtime runtime-core runtime-emu)
else()
  add_skipped_test(unit "Check is not installed")
endif()

if(NOT PYTHON)
  add_skipped_test(programs "Python 3 is not installed")
  return()
endif()

# One test for each program in `folders`. The further arguments are those of programs/check.
function(add_program_tests backend folders flags)
  if(NOT TARGET acc2gpu-${backend})
    add_skipped_test(${backend} "its toolkit is not installed")
    return()
  endif()
  list(TRANSFORM folders REPLACE ".+" "programs/\\0/*.c")
  file(GLOB programs CONFIGURE_DEPENDS ${folders})
  foreach(program IN LISTS programs)
    string(REGEX REPLACE ".*/(.*/.*)\\.c$" "${backend}/\\1" name ${program})
    add_test(NAME ${name} COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/programs/check ${ARGN}
      "\"$<TARGET_FILE:acc2gpu>\" --backend=${backend} ${flags}" ${program})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    # CI has time to build each program with one of the two toolkits.
    get_filename_component(file ${program} NAME)
    string(SHA1 hash ${file})
    if("${backend} ${hash}" MATCHES "^(cuda [0-7]|hip [89a-f])")
      set_tests_properties(${name} PROPERTIES LABELS second_toolkit)
    endif()
  endforeach()
endfunction()

# A sanitized runtime needs the sanitizer in the programs too.
string(REGEX MATCH "-fsanitize=[a-z,]*" sanitizer "${CMAKE_C_FLAGS}")
add_program_tests(emu "run;lenient;abort;reject" "${sanitizer}"
  --on-device "env ACC2GPU_EMU_WARP=32" --on-device "env ACC2GPU_EMU_WARP=64"
  --on-host "env ACC_DEVICE_TYPE=host")
add_program_tests(multicore "run;lenient" "${sanitizer}" --on-host "env OMP_NUM_THREADS=3")
add_program_tests(cuda "run;lenient;abort;gpu_only" "" --build-only)
# Each target doubles the time, so the two warp widths share the programs.
add_program_tests(hip "run;gpu_only" "--offload-arch=gfx90a" --build-only)
add_program_tests(hip "lenient;abort" "--offload-arch=gfx1030" --build-only)

file(GLOB tool_tests CONFIGURE_DEPENDS tools/test_*.py)
foreach(script IN LISTS tool_tests)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME tools/${name} COMMAND ${PYTHON} -B -m unittest -v ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tools)
  # The longest tests go first.
  set_tests_properties(tools/${name} PROPERTIES COST 30
    ENVIRONMENT ACC2GPU=${PROJECT_BINARY_DIR}/bin/acc2gpu)
endforeach()
