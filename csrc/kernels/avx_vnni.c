#include "../internal.h"

#ifdef SW_HAS_AVX_VNNI
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avxvnni"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,avxvnni")
#endif

#define SW_USE_AVX2
#define SW_USE_DOT
#define SW_TABLE sw_avx_vnni
#define SW_TABLE_NAME "avx-vnni"
#include "body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
