#ifndef UTIL_H
#define UTIL_H
static inline int clamp(int v, int hi)
{
    return v > hi ? hi : v;
}
long tri(int n);
long grid(int n);
int kind(int v);
int never_called(int v);
void leave(int code);
#endif
