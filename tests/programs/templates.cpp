// Each tagged store runs a known number of times.
volatile int sink;
volatile int ten = 10;

namespace grid
{
template <typename Value, int Step> struct Filler {
    __attribute__((always_inline)) static void put(Value value)
    {
        sink = value * Step; // @put_store
    }

    __attribute__((noinline)) static void fill()
    {
        for (Value i = 0; i < ten; i++) // @fill_loop
            put(i);                     // @put_call
    }
};
} // namespace grid

__attribute__((noinline)) static void may_throw(int i)
{
    if (i == ten - 1)
        throw i;
}

__attribute__((noinline)) static void guarded()
{
    try {
        for (int i = 0; i < ten + 1; i++) { // @guarded_loop
            sink = i;                       // @guarded_store
            may_throw(i);
        }
    } catch (int) {
        sink = -1; // @catch_store
    }
}

int main()
{
    grid::Filler<int, 2>::fill();
    guarded();
}
