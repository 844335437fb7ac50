#include "features/advice/nests.h"

#include <math.h>

const struct loop_evidence *nest_find_loop(const struct evidence *evidence,
                                           const struct loop_evidence *loop,
                                           const struct access *access, double period)
{
    const struct loop_evidence *best = NULL;
    double least_misfit = 2.5;
    while ((loop = evidence_outer_loop(evidence, loop))) {
        double ratio = access_executions(access) / fmax(loop->executions, 1) / period;
        double misfit = fmax(ratio, 1 / ratio);
        if (misfit < least_misfit) {
            least_misfit = misfit;
            best = loop;
        }
    }
    return best;
}

char *nest_loop_phrase(const struct evidence *evidence, const struct loop_evidence *loop,
                       const struct loop_evidence *subject)
{
    if (!loop)
        return text_copy("the loop around it");
    const struct scope *scope = evidence_scope(evidence, loop->scope);
    if (scope->line == 0)
        return text_copy(loop == subject ? "the inner loop" : "the outer loop");
    if (scope->file != evidence_scope(evidence, subject->scope)->file)
        return text_format("the loop at %s:%u", path_base_name(scope->file), scope->line);
    return text_format("the loop at line %u", scope->line);
}
