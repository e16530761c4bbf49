/* Which kernels this CPU can run. */
#include "internal.h"

#ifdef SW_HAS_X86
#include <cpuid.h>

/* Each counts only with all before it. */
typedef enum x86_level { SSE2, AVX2, AVX_VNNI, AVX512 } x86_level;

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static x86_level level_of_cpu(void) {
    const unsigned ymm_state = 0x06, zmm_state = 0xE6, avx_vnni = 1 << 4, avx512_vnni = 1 << 11;
    unsigned a, b, c, d, saved_by_system, unused;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_FMA | bit_OSXSAVE)) return SSE2;
    __asm__("xgetbv" : "=a"(saved_by_system), "=d"(d) : "c"(0));
    if (!has_all(saved_by_system, ymm_state) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !(b & bit_AVX2))
        return SSE2;
    if (!__get_cpuid_count(7, 1, &a, &unused, &unused, &d) || !(a & avx_vnni)) return AVX2;
    bool wide = has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ) && (c & avx512_vnni);
    return wide && has_all(saved_by_system, zmm_state) ? AVX512 : AVX_VNNI;
}
#endif

#ifdef SW_HAS_NEON_DOT
#include <sys/auxv.h>

/* HWCAP_ASIMDDP, which the headers of older systems lack. */
static bool has_dot_product(void) { return getauxval(AT_HWCAP) >> 20 & 1; }
#endif

const sw_kernels *sw_kernels_at(int rank) {
#ifdef SW_HAS_X86
    x86_level level = level_of_cpu();
#ifdef SW_HAS_AVX_VNNI
    if (level >= AVX512 && rank-- == 0) return &sw_avx512;
    if (level >= AVX_VNNI && rank-- == 0) return &sw_avx_vnni;
#endif
    if (level >= AVX2 && rank-- == 0) return &sw_avx2;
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
