add_library(fuzz_targets OBJECT targets.c documents.c importers.c stored.c)
target_link_libraries(fuzz_targets PUBLIC hpcmem_core)
target_compile_definitions(fuzz_targets PRIVATE HPCMEM_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

add_executable(fuzz_replay replay_main.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
add_test(NAME fuzz_findings COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/findings)
set_tests_properties(fuzz_findings PROPERTIES TIMEOUT 120)

# The entry is compiled in every build, so that it is checked and linted.
add_library(fuzz_entry OBJECT libfuzzer_main.c)
target_link_libraries(fuzz_entry PRIVATE hpcmem_core)
if(HPCMEM_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
