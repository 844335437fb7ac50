find_path(CUNIT_INCLUDE_DIR CUnit/Basic.h REQUIRED)
find_library(CUNIT_LIBRARY cunit REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests SYSTEM PRIVATE ${CUNIT_INCLUDE_DIR})
target_link_libraries(unit_tests PRIVATE hpcmem_core ${CUNIT_LIBRARY})
add_test(NAME unit COMMAND unit_tests)
add_subdirectory(fuzz)

# The tests and the benchmark compile these themselves. This target has them checked and linted.
file(GLOB traced_sources CONFIGURE_DEPENDS
  programs/*.c benchmark/*.c benchmark/workloads/*.c ../jobs/examples/*.c)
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

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
set(environment HPCMEM=$<TARGET_FILE:hpcmem>)
if(HPCMEM_SANITIZE)
  # These test the packages, the scripts, the page and the includes rather than the C code.
  list(FILTER system_tests EXCLUDE REGEX "test_(install|slurm|html|layers)\\.py$")
  # A sanitizer's finding must not pass for one of hpcmem's own refusals.
  list(APPEND environment HPCMEM_SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)
endif()
foreach(script ${system_tests})
  get_filename_component(module ${script} NAME_WE)
  string(REPLACE "test_" "" name ${module})
  add_test(NAME ${name}
    COMMAND ${PROJECT_SOURCE_DIR}/jobs/one-machine.sh ${python} -B -m unittest -v ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}"
    SKIP_REGULAR_EXPRESSION "Ran 0 tests"
    TIMEOUT 600)
endforeach()
# The longest start first, so that none runs alone at the end.
set_tests_properties(ranks faults recorder PROPERTIES COST 100)
