#include "trace/category.h"

#include "base/number.h"
#include "system/path.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

const char *const category_names[CATEGORY_COUNT] = {"application", "MPI", "OpenMP", "loader",
                                                    "system"};

/* Functions are for libraries that were linked statically. */
static const struct {
    enum category category;
    const char *modules;
    const char *functions;
} known[] = {
    {CATEGORY_MPI,
     "libmpi.* libmpi_* libmpich* libmpifort* libmpicxx* libopen-pal* libopen-rte* libpmi* mca_* "
     "libmca_* libucp.* libuct* libucs.* libucm.* libfabric.* libpsm* libibverbs* librdmacm* "
     "libhwloc* libevent_* libhcoll* libcxi* orted prted prte",
     "MPI_[A-Z][a-z]* PMPI_* MPIR_* MPIDI_* ompi_* opal_*"},
    {CATEGORY_OPENMP, "\\[OpenMP] libgomp* libomp.* libomp-* libiomp5* libnvomp*",
     "GOMP_* gomp_* __kmp*"},
    {CATEGORY_LOADER, "ld-linux* ld-2.* ld64.so* ld-musl* libdl.* libdl-*", "_dl_*"},
    {CATEGORY_SYSTEM,
     "libc.* libc-2.* libm.* libm-2.* libpthread* librt.* libstdc++* libc++* libgcc_s* "
     "libgfortran* libquadmath* \\[* <ambiguous> libdynamorio* libdrmemtrace* vgpreload_* "
     "libhpcmem_*  libhpcrun* *.vdso /lib*/*.so* /usr/lib*/*.so*",
     ""},
};

bool category_rules_add(struct category_rules *rules, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    size_t length = equals ? (size_t)(equals - text) : 0;
    for (enum category category = 0; equals && equals[1] && category < CATEGORY_COUNT; category++)
        if (strlen(category_names[category]) == length &&
            strncasecmp(category_names[category], text, length) == 0) {
            ARRAY_PUSH(rules, ((struct category_rule){category, text_copy(equals + 1)}));
            return true;
        }
    return FAIL_USAGE(error, "write KIND=PATTERN, such as MPI='libmynet*', with application, MPI, "
                             "OpenMP, loader or system");
}

void category_rules_free(struct category_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free(rules->items[i].pattern);
    free(rules->items);
}

static void add_patterns(struct category_rules *rules, enum category category, const char *text)
{
    struct text_list patterns = text_split(text, " ");
    for (size_t i = 0; i < patterns.count; i++)
        ARRAY_PUSH(rules, ((struct category_rule){category, patterns.items[i]}));
    free(patterns.items);
}

struct classifier classifier_create(const struct category_rules *given)
{
    struct classifier classifier = {.given = given};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        add_patterns(&classifier.for_modules, known[i].category, known[i].modules);
        add_patterns(&classifier.for_functions, known[i].category, known[i].functions);
    }
    return classifier;
}

void classifier_free(struct classifier *classifier)
{
    category_rules_free(&classifier->for_modules);
    category_rules_free(&classifier->for_functions);
}

/* A pattern with a slash is for the long name. */
static enum category first_match(const struct category_rules *rules, const char *name,
                                 const char *long_name, enum category fallback)
{
    for (size_t i = 0; i < rules->count; i++) {
        const char *pattern = rules->items[i].pattern;
        if (fnmatch(pattern, strchr(pattern, '/') ? long_name : name, 0) == 0)
            return rules->items[i].category;
    }
    return fallback;
}

enum category classify_module(const struct classifier *classifier, const char *path)
{
    const char *name = path_base_name(path);
    return first_match(classifier->given, name, path,
                       first_match(&classifier->for_modules, name, path, CATEGORY_APPLICATION));
}

enum category classify_function(const struct classifier *classifier, const char *name,
                                enum category of_module)
{
    if (of_module == CATEGORY_APPLICATION)
        of_module = first_match(&classifier->for_functions, name, name, of_module);
    return first_match(classifier->given, name, name, of_module);
}
