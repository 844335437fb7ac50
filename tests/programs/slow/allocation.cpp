// Each step gets its scratch space anew.
#include "arguments.h"

#include <vector>

KERNEL static double smooth(size_t size, double level)
{
#ifdef FIXED
    static std::vector<double> scratch;
    scratch.resize(size);
#else
    std::vector<double> scratch(size);
#endif
    for (size_t i = 0; i < size; i++)
        scratch[i] = level;
    use(scratch.data());
    return scratch[size / 2];
}

int main(int, char **arguments)
{
    size_t size = argument(arguments, 1);
    double level = 0;
    for (size_t step = argument(arguments, 2); step > 0; step--)
        level += smooth(size, level) / 2;
    printf("%g\n", level);
}
