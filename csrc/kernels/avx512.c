#include "../internal.h"

#ifdef SW_HAS_AVX_VNNI
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("fma,avx512f,avx512bw,avx512dq,avx512vnni"))),  \
                             apply_to = function)
#else
#pragma GCC target("fma,avx512f,avx512bw,avx512dq,avx512vnni")
#endif

#define SW_USE_AVX512
#define SW_NARROWER sw_avx_vnni
#define SW_TABLE sw_avx512
#define SW_TABLE_NAME "avx512"
#include "body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
