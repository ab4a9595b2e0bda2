#if __COUNTER__ < 1
#include "k.cl"
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define JOIN(a, b) a ## b
#define TEXT(...) #__VA_ARGS__
#define SHOW(format, rest...) printf(format, ## rest)
#define FIRST(a, ...) a __VA_OPT__(+ 1)
#if defined(cl_khr_fp64) && (1 << 3) % 5 > 'a' - 96 || __has_include(<x.h>)
#define T JOIN(float, 4)
#elifdef N
#error "no"
#else
#undef T
#endif
#pragma push_macro("T")
#pragma once
#line 40 "other.cl"
kernel void k(global T *out) { /* a
comment */ SHOW(TEXT(a "b"\
)); _Pragma("unroll") for (;;) out[FIRST(__LINE__, __COUNTER__)] = 0x1p3f; }
#endif
