#include "suites.h"

#include "source/loop_statements.h"
#include "source/variables.h"

static struct tokens read_text(const char *name, const char *text)
{
    struct text_list lines = text_split(text, "\n");
    struct tokens tokens = tokens_from_lines(name, &lines);
    text_list_free(&lines);
    return tokens;
}

/* Takes the names of the last line, joined by spaces. */
static bool allocates(const char *file, const char *text, const char *expected)
{
    struct tokens tokens = read_text(file, text);
    struct allocated_list list = variables_allocated(
        (struct source_line){&tokens, ARRAY_LAST(&tokens)->line, 1}, (struct callee){"", NO_INDEX});
    char *names = text_copy("");
    FOR_EACH (const struct allocated, allocated, &list)
        text_append(&names, "%s%s", *names ? " " : "", allocated->name);
    bool is_expected = text_equal(names, expected);
    free(names);
    allocated_list_free(&list);
    tokens_free(&tokens);
    return is_expected;
}

static void c_allocations_have_the_names_of_their_variables(void)
{
    CU_ASSERT(allocates("a.c", "double *u = malloc(n), *v = malloc(n);", "u v"));
    CU_ASSERT(allocates("a.c", "grid[i].u = (double *)calloc(n, 8);", "grid.u"));
    CU_ASSERT(allocates("a.c", "double (*c)[N] = malloc(n);", "c"));
    CU_ASSERT(allocates("a.c", "if (!(p->q = malloc(8))) abort();", "p->q"));
    CU_ASSERT(allocates("a.c", "posix_memalign((void **)&x, 64, n);", "x"));
    CU_ASSERT(allocates("a.c", "ierr = PetscMalloc(n, &grid->x);", "grid->x"));
    CU_ASSERT(allocates("a.c", "MPI_Alloc_mem(n & mask, info, (void *)&p);", "p"));
    CU_ASSERT(allocates("a.c", "q = pool_alloc(&pool, n);", "q"));
    CU_ASSERT(allocates("a.c", "y = malloc(1); /* z = malloc(2); */", "y"));
    CU_ASSERT(allocates("a.cpp", "std::vector<std::pair<int, int>> a(n), b(n);", "a b"));
    CU_ASSERT(allocates("a.c", ", w = malloc(1);", "w"));
    CU_ASSERT(allocates("a.cpp", "this->nodes.resize(n);", "nodes"));
}

static void fortran_allocations_have_the_names_of_their_variables(void)
{
    CU_ASSERT(allocates("a.f90", "ALLOCATE(a(n,n), b(0:n), stat=error)", "a b"));
    CU_ASSERT(allocates("a.f90", "allocate(tiles(t)%rho(n), &\n  & p(n))", "tiles%rho p"));
    CU_ASSERT(allocates("a.f90", "subroutine s(n)\nreal(8) :: x, work(n)", "work"));
}

static bool has_loop(const char *file, const char *text, uint32_t at, uint32_t first, uint32_t last)
{
    struct tokens tokens = read_text(file, text);
    struct loop_statements loops = loop_statements_find(&tokens);
    uint32_t found = loop_statement_at(&loops, at);
    bool has_it = found != NO_INDEX && loops.items[found].line == first &&
                  loops.items[found].end_line == last;
    free(loops.items);
    tokens_free(&tokens);
    return has_it;
}

static void loops_end_where_their_statements_do(void)
{
    const char *nest = "for (;;)\n for (;;) {\n  if (a)\n   b(\"}\");\n }\nc();";
    CU_ASSERT(has_loop("a.c", nest, 1, 1, 5));
    CU_ASSERT(has_loop("a.c", nest, 4, 2, 5));
    CU_ASSERT(!has_loop("a.c", nest, 6, 1, 6));
    CU_ASSERT(has_loop("a.c", "while (a)\n if (b)\n  c();\n else\n  d();\ne();", 3, 1, 5));
    CU_ASSERT(has_loop("a.f90", "DO j = 1, n\n do i = 1, n\n  a = 1\n enddo\nEND DO", 3, 2, 4));
    CU_ASSERT(has_loop("a.f", "      do 10 i = 1, n\n      a = 1\n   10 continue", 2, 1, 3));
}

static void a_comment_that_begins_in_a_directive_holds_no_code(void)
{
    const char *text = "#define N 8 /* cells\n for each row */\nwhile (a)\n b();";
    CU_ASSERT(has_loop("a.c", text, 4, 3, 4));
    CU_ASSERT(!has_loop("a.c", text, 2, 2, 4));
}

/* The sanitizers judge this one. */
static void any_soup_of_tokens_gives_loops_in_order(void)
{
    static const char *const words[] = {
        "for", "do", "while", "if",     "else", "end",  "(", ")",      "{",        "}",
        "[",   "]",  ";",     "=",      ",",    "\n",   "a", "malloc", "allocate", "&",
        "::",  "%",  "->",    "return", "this", "real", "<", ":"};
    uint64_t state = 1;
    for (size_t round = 0; round < 5000; round++) {
        char *text = text_copy("a");
        for (size_t i = 0; i < round % 24; i++) {
            state = hash_pair(state, i);
            text_append(&text, " %s", words[state % COUNT_OF(words)]);
        }
        struct tokens tokens = read_text(round % 5 < 2 ? "a.f90" : "a.c", text + round % 2);
        struct loop_statements loops = loop_statements_find(&tokens);
        FOR_EACH (const struct loop_statement, loop, &loops)
            CU_ASSERT(loop->line <= loop->end_line);
        for (uint32_t line = 1; line <= 3; line++) {
            struct source_line at = {&tokens, line, 1};
            struct allocated_list list = variables_allocated(
                at, (struct callee){round % 3 ? "" : "a", round % 7 ? NO_INDEX : 0});
            struct text_list names = variables_subscripted(at, round % 2);
            text_list_free(&names);
            allocated_list_free(&list);
        }
        free(loops.items);
        tokens_free(&tokens);
        free(text);
    }
}

CU_TestInfo source_tests[] = {
    TEST(c_allocations_have_the_names_of_their_variables),
    TEST(fortran_allocations_have_the_names_of_their_variables),
    TEST(loops_end_where_their_statements_do),
    TEST(a_comment_that_begins_in_a_directive_holds_no_code),
    TEST(any_soup_of_tokens_gives_loops_in_order),
    CU_TEST_INFO_NULL,
};
