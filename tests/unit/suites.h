/* Each test_NAME.c lists its tests in NAME_tests[], which ends with CU_TEST_INFO_NULL.
 * CMake finds the files. */
#pragma once

#include <CUnit/CUnit.h>
#include <stdint.h>

// clang-format off
#define TEST(function) {#function, function}
// clang-format on

#define SUITE(name) extern CU_TestInfo name##_tests[];
#include "suites.def"
#undef SUITE

/* A seeded generator: the same sequence in every run. */
uint64_t test_random(uint64_t *state);

/* Checks an allocated string, and frees it. */
#define ASSERT_TEXT(allocated, expected) assert_text(allocated, expected, __FILE__, __LINE__)
void assert_text(char *allocated, const char *expected, const char *file, unsigned line);
