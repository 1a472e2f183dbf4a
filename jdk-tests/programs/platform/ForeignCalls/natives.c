/* The functions that ForeignCalls.java calls, and that call it back. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>

typedef struct { int number; float single; } Packed;
typedef struct { double precise; long wide; } Mixed;
typedef struct { float x, y, z; } Floats;
typedef struct { long first, second; } Longs;
typedef struct { char bytes[3]; } Odd;
typedef struct { long words[5]; } Large;

/* Each passes a structure on to Java, and back. */
#define RELAY(Type) \
    Type relay##Type(int before, Type value, Type (*back)(double, Type, Type)) { return back(before, value, value); }
RELAY(Packed) RELAY(Mixed) RELAY(Floats) RELAY(Longs) RELAY(Odd) RELAY(Large)

/* More of each sort than there are registers. */
#define PARAMETERS bool z, signed char b, unsigned short c, short s, int i, long j, int i2, long j2, float f, \
    double d, float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, signed char last
float relayAll(float (*back)(PARAMETERS), PARAMETERS) {
    return back(z, b, c, s, i, j, i2, j2, f, d, f2, d2, f3, d3, f4, d4, f5, d5, last);
}

double sum(int pairs, ...) {
    va_list list;
    va_start(list, pairs);
    double total = 0;
    while (pairs--) total = total * 2 + va_arg(list, long) + va_arg(list, double);
    va_end(list);
    return total;
}

/* The bits beyond a narrow result are undefined. */
long dirty(void) { return 0x123456789abcdef0; }

Longs fail(int error) { errno = error; return (Longs){error, -error}; }

void add(int *to, const int *from, int count) { while (count--) to[count] += from[count]; errno = ERANGE; }

int apply(int (*back)(int), int value) { return back(value); }

static void *visit(void *back) {
    for (int round = 0; round < 3; round++) apply(back, round);
    return 0;
}

void applyOnNewThread(int (*back)(int)) {
    pthread_t thread;
    pthread_create(&thread, 0, visit, back);
    pthread_join(thread, 0);
}
