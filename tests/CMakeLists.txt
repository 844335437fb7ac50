# The files that match in a folder, and in features/NAME for each feature that src/ has.
function(glob_with_features result folder pattern)
  file(GLOB features CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
    ${PROJECT_SOURCE_DIR}/src/features/*)
  list(TRANSFORM features REPLACE ".+" "${PROJECT_SOURCE_DIR}/tests/\\0/${pattern}")
  file(GLOB files CONFIGURE_DEPENDS ${folder}/${pattern} ${features})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

find_path(CUNIT_INCLUDE_DIR CUnit/Basic.h REQUIRED)
find_library(CUNIT_LIBRARY cunit REQUIRED)
glob_with_features(unit_sources unit "test_*.c")
list(TRANSFORM unit_sources REPLACE ".*/test_([^/]+)\\.c$" "SUITE(\\1)\n" OUTPUT_VARIABLE suites)
string(CONCAT suites ${suites})
file(CONFIGURE OUTPUT suites.def CONTENT "${suites}")
add_executable(unit_tests unit/main.c ${unit_sources})
target_include_directories(unit_tests PRIVATE unit ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(unit_tests SYSTEM PRIVATE ${CUNIT_INCLUDE_DIR})
target_link_libraries(unit_tests PRIVATE hpcmem_core ${CUNIT_LIBRARY})
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES LABELS quick)
add_subdirectory(fuzz)
if(NOT HPCMEM_SANITIZE)
  add_subdirectory(variants)
endif()

# The tests and the benchmark compile these themselves. This target has them checked and linted.
file(GLOB traced_sources CONFIGURE_DEPENDS
  programs/*.c benchmark/*.c benchmark/workloads/*.c programs/slow/*.c
  ../jobs/examples/*.c)
list(FILTER traced_sources EXCLUDE REGEX "/floor\\.c$")
add_library(traced_programs OBJECT ${traced_sources})
find_package(MPI REQUIRED COMPONENTS C)
target_link_libraries(traced_programs PRIVATE MPI::MPI_C)
target_compile_options(traced_programs PRIVATE -fopenmp)

add_executable(floor benchmark/floor.c)
target_link_libraries(floor PRIVATE hpcmem_core)

foreach(candidate python3 /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import h5py, selenium, yaml" RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 0 AND NOT python)
    set(python ${candidate})
  endif()
endforeach()
if(NOT python)
  message(FATAL_ERROR "The tests need Python 3 with h5py, selenium and yaml; install them, or set -DHPCMEM_TESTS=OFF")
endif()

set(environment HPCMEM=$<TARGET_FILE:hpcmem>)
if(HPCMEM_SANITIZE)
  # A sanitizer's finding must not pass for one of hpcmem's own refusals.
  list(APPEND environment HPCMEM_SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)
endif()

# CONTRIBUTING.md explains the labels, which a file gives in a line "# Labels: ...".
glob_with_features(system_tests system "test_*.py")
foreach(script ${system_tests})
  string(REGEX REPLACE ".*/test_([^/]+)\\.py$" "\\1" name ${script})
  file(STRINGS ${script} labels REGEX "^# Labels: ")
  string(REPLACE "# Labels: " "" labels "${labels}")
  separate_arguments(labels)
  if(HPCMEM_SANITIZE AND "unsanitized" IN_LIST labels)
    continue()
  endif()
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/jobs/one-machine.sh
    ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/system/run_file.py ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${labels}" TIMEOUT 600)
  # These start first, so that none runs alone at the end.
  if("long" IN_LIST labels)
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endforeach()
