/* Which kernels this CPU can run. */
#include "internal.h"

#ifdef SW_HAS_X86
#include <cpuid.h>

static bool has_avx2(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_FMA) || !(c & bit_OSXSAVE)) return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    bool system_saves_ymm = (a & 6) == 6;
    return system_saves_ymm && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#endif

#ifdef SW_HAS_AVX_VNNI
static bool has_avx_vnni(void) {
    unsigned a, b, c, d;
    return has_avx2() && __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI);
}
#endif

#ifdef SW_HAS_NEON_DOT
#include <sys/auxv.h>

/* HWCAP_ASIMDDP, which the headers of older systems lack. */
static bool has_dot_product(void) { return getauxval(AT_HWCAP) >> 20 & 1; }
#endif

const sw_kernels *sw_kernels_at(int rank) {
#ifdef SW_HAS_AVX_VNNI
    if (has_avx_vnni() && rank-- == 0) return &sw_avx_vnni;
#endif
#ifdef SW_HAS_X86
    if (has_avx2() && rank-- == 0) return &sw_avx2;
    if (rank-- == 0) return &sw_sse2;
#endif
#ifdef SW_HAS_NEON_DOT
    if (has_dot_product() && rank-- == 0) return &sw_neon_dot;
#endif
#ifdef SW_HAS_NEON
    if (rank-- == 0) return &sw_neon;
#endif
    return rank == 0 ? &sw_scalar : NULL;
}

const char *sw_kernels_name(const sw_kernels *kernels) { return kernels->name; }
