#include "suites.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <CUnit/Basic.h>

uint64_t test_random(uint64_t *state)
{
    return hash_pair(++*state, 0x5eed);
}

void assert_text(char *allocated, const char *expected, const char *file, unsigned line)
{
    char *description = text_format("\"%s\" is \"%s\"", allocated, expected);
    CU_assertImplementation(text_equal(allocated, expected), line, description, file, "", CU_FALSE);
    free(description);
    free(allocated);
}

int main(void)
{
    CU_SuiteInfo suites[] = {
#define SUITE(name) {.pName = #name, .pTests = name##_tests},
#include "suites.def"
#undef SUITE
        CU_SUITE_INFO_NULL,
    };
    for (const CU_SuiteInfo *suite = suites; suite->pName; suite++)
        if (!suite->pTests[0].pName)
            fatal("test_%s.c lists no test", suite->pName);
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return EXIT_FAILURE;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
