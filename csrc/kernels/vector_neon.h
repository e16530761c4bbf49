/* NEON on aarch64 and armv7. vector_scalar.h says what each operation means. */
#include <arm_neon.h>

#define LANES 4
typedef float32x4_t vf;
typedef int32x4_t vi;

INLINE vf vf_all(float x) { return vdupq_n_f32(x); }
INLINE vf vf_min(vf a, vf b) { return vminq_f32(a, b); }
INLINE vf vf_max(vf a, vf b) { return vmaxq_f32(a, b); }
INLINE vf vf_abs(vf v) { return vabsq_f32(v); }
INLINE vf vf_if_greater(vf a, vf b, vf v) { return (vf)(vcgtq_f32(a, b) & (uint32x4_t)v); }
INLINE vf vi_to_float(vi v) { return vcvtq_f32_s32(v); }

INLINE void vf_load_pairs(const float *from, vf *even, vf *odd) {
    float32x4x2_t pairs = vld2q_f32(from);
    *even = pairs.val[0];
    *odd = pairs.val[1];
}

INLINE void vf_store_pairs(float *to, vf even, vf odd) {
    float32x4x2_t pairs = {{even, odd}};
    vst2q_f32(to, pairs);
}

#ifdef __aarch64__
INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
INLINE vf vf_sqrt(vf v) { return vsqrtq_f32(v); }
INLINE float vf_sum(vf v) { return vaddvq_f32(v); }
INLINE bool vf_any_greater(vf a, vf b) { return vmaxvq_u32(vcgtq_f32(a, b)) != 0; }
INLINE vi rounded(vf v) { return vcvtnq_s32_f32(v); }
INLINE int16x8_t pair_sums(int16x8_t a, int16x8_t b) { return vpaddq_s16(a, b); }
#else
INLINE vf vf_fma(vf a, vf b, vf c) { return vmlaq_f32(c, a, b); }
INLINE vf vf_sqrt(vf v) { return (vf){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])}; }
INLINE float vf_sum(vf v) { return (v[0] + v[1]) + (v[2] + v[3]); }
INLINE bool vf_any_greater(vf a, vf b) {
    return vget_lane_u64((uint64x1_t)vmovn_u32(vcgtq_f32(a, b)), 0) != 0;
}
INLINE vi rounded(vf v) { return vcvtq_s32_f32(v + vf_all(128.5f)) - 128; }
INLINE int16x8_t pair_sums(int16x8_t a, int16x8_t b) {
    return vcombine_s16(vpadd_s16(vget_low_s16(a), vget_high_s16(a)),
                        vpadd_s16(vget_low_s16(b), vget_high_s16(b)));
}
#endif

INLINE void vf_store_int8(int8_t *to, vf v) {
    int16x4_t words = vmovn_s32(rounded(v));
    int8x8_t bytes = vmovn_s16(vcombine_s16(words, words));
    memcpy(to, &bytes, LANES);
}

typedef int8x16_t quad;

INLINE quad quad_load(const int8_t *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return (quad)vdupq_n_s32(word);
}

INLINE vi vi_dot(vi sum, const int8_t *weights, quad q) {
    int8x16_t w = vld1q_s8(weights);
#ifdef SW_USE_DOT
    /* Assembly, because compilers disagree on how one file may turn this instruction on. */
    __asm__(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(w), "w"(q));
    return sum;
#else
    /* A pair is at most 2 * 127 * 127, which fits 16 bits. */
    return vpadalq_s16(sum, pair_sums(vmull_s8(vget_low_s8(w), vget_low_s8(q)),
                                      vmull_s8(vget_high_s8(w), vget_high_s8(q))));
#endif
}
