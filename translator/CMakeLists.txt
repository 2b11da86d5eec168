find_package(LibClang REQUIRED)
find_package(LibElf REQUIRED)
find_path(ISL_INCLUDE_DIR isl/ctx.h REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/driver/main\\.c$")
add_library(translator STATIC ${sources})
target_include_directories(translator PUBLIC . ../runtime/include)
target_include_directories(translator SYSTEM PUBLIC ${ISL_INCLUDE_DIR})
target_compile_definitions(translator PUBLIC ACC2GPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(translator PUBLIC
  LibClang::LibClang LibElf::LibElf ${ISL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(acc2gpu driver/main.c)
target_link_libraries(acc2gpu PRIVATE translator)
set_target_properties(acc2gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS acc2gpu DESTINATION bin)

stage_files(compare ${CMAKE_CURRENT_SOURCE_DIR}/compare bin acc2gpu-compare)
