# hpcmem with other lists of features, for system/test_features.py. Only the list's reader is
# compiled again; the linker takes from the library just what the list leads to.
set(source ${PROJECT_SOURCE_DIR}/src)
set(page ${PROJECT_SOURCE_DIR}/doc/architecture.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page} ${source}/features/list.def)
file(READ ${source}/features/list.def rows)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF) # or clang-tidy would check their files once for each

function(add_variant name rows)
  file(CONFIGURE OUTPUT ${name}.d/features/list.def CONTENT "${rows}" @ONLY)
  add_executable(${name} ${source}/cli/main.c ${source}/commands/offers.c ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  target_link_libraries(${name} PRIVATE hpcmem_core)
endfunction()

foreach(feature gcov jvm)
  string(REPLACE "FEATURE(${feature})\n" "" others "${rows}")
  add_variant(without_${feature} "${others}")
endforeach()

file(READ ${page} text)
string(REGEX MATCH "## Adding a feature[^#]*```c\n([^`]*)```" example "${text}")
file(CONFIGURE OUTPUT unaligned.c CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_variant(with_example "${rows}FEATURE(unaligned)\n" ${CMAKE_CURRENT_BINARY_DIR}/unaligned.c)
