cmake_minimum_required(VERSION 3.20)
project(acc2gpu VERSION 2.0.0 LANGUAGES C
  DESCRIPTION "OpenACC C compiler that translates to CUDA and HIP")

option(ACC2GPU_WERROR "Treat compiler warnings as errors" OFF)
option(ACC2GPU_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2") # Assertions stay on: a stop is better than a wrong answer.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${ACC2GPU_WERROR}>:-Werror>)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Stage)
find_package(Threads REQUIRED)

add_subdirectory(translator)
add_subdirectory(runtime)
include(Packaging)
if(ACC2GPU_TESTS)
  enable_testing()
  add_subdirectory(testsuite)
endif()
