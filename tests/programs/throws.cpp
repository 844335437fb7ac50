// An exception that skips two frames, and an array from `new`.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

static volatile long cells[100];

__attribute__((noinline)) static long work()
{
    long sum = 0;
    for (volatile long &cell : cells)
        sum += cell;
    return sum;
}

__attribute__((noinline)) static void throws(int round)
{
    if (round >= 0)
        throw std::runtime_error("out");
}

__attribute__((noinline)) static void between(int round)
{
    throws(round);
    cells[0] = 1;
}

__attribute__((noinline)) static void catches(int round)
{
    try {
        between(round);
    } catch (const std::runtime_error &) {
        cells[1] = work();
    }
}

int main(int argc, char **argv)
{
    volatile double *array = new double[5000]; // @new
    for (int i = 0; i < 5000; i++)
        array[i] = i;
    for (int round = 0; round < (argc > 1 ? std::atoi(argv[1]) : 10); round++)
        catches(round * argc);
    delete[] array;
    std::puts("caught");
}
