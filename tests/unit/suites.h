/* Each file lists its tests in an array that ends with CU_TEST_INFO_NULL. */
#pragma once

#include <CUnit/CUnit.h>
#include <stdint.h>

// clang-format off
#define TEST(function) {#function, function}
// clang-format on

extern CU_TestInfo base_tests[];
extern CU_TestInfo call_stack_tests[];
extern CU_TestInfo codec_tests[];
extern CU_TestInfo formula_tests[];
extern CU_TestInfo gcov_tests[];
extern CU_TestInfo counter_map_tests[];
extern CU_TestInfo lru_tests[];
extern CU_TestInfo structure_tests[];
extern CU_TestInfo table_tests[];

/* A seeded generator: the same sequence in every run. */
uint64_t test_random(uint64_t *state);

/* Checks an allocated string, and frees it. */
#define ASSERT_TEXT(allocated, expected) assert_text(allocated, expected, __FILE__, __LINE__)
void assert_text(char *allocated, const char *expected, const char *file, unsigned line);
