/* A window's time-domain features, and the centred copy that the other kernels work on. */

enum { PEAK_TO_PEAK, ABS_MEAN, VARIANCE, RMS, SKEWNESS, KURTOSIS, WAVEFORM_FACTOR };

/* The centred copy is scaled by a power of two, to about ±1, so that no power of it leaves the
 * range of a float. These are on that scale. */
typedef struct centering {
    float mean, variance;
    bool constant;
} centering;

/* The power of two that brings `range` to between 1 and 2, or the nearest that is a normal float.
 */
static float unit_scale(float range) {
    enum { BIAS = 127, LEAST_NORMAL_EXPONENT = 1 };
    uint32_t bits;
    memcpy(&bits, &range, sizeof bits);
    uint32_t exponent = (bits & EXPONENT_MASK) >> MANTISSA_BITS;
    uint32_t inverse = exponent >= 2 * BIAS - 1 ? LEAST_NORMAL_EXPONENT : 2 * BIAS - exponent;
    bits = inverse << MANTISSA_BITS;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return scale;
}

/* Writes the SW_MOMENT_COUNT moments of x[0..n), and its centred copy unless it is constant. On NaN
 * or infinity, the mean is NaN. */
static centering center_window(const float *x, int n, float *centered, float *moments) {
    vf least = vf_all(x[0]), most = least, not_finite = vf_zero();
    for (int i = 0; i < n; i += LANES) {
        vf v = vf_load_upto(x + i, n - i, x[0]);
        least = vf_min(least, v);
        most = vf_max(most, v);
        not_finite = not_finite + (v - v); /* zero, or NaN for NaN and infinity */
    }
    float range = vf_most(most) - vf_least(least) + vf_sum(not_finite);
    moments[PEAK_TO_PEAK] = range;
    if (!(range > 0.0f) || isinf(range)) {
        moments[ABS_MEAN] = moments[RMS] = fabsf(x[0]);
        moments[VARIANCE] = moments[SKEWNESS] = moments[KURTOSIS] = 0.0f;
        moments[WAVEFORM_FACTOR] = x[0] != 0.0f ? 1.0f : 0.0f;
        return (centering){.mean = range == 0.0f ? x[0] : NAN, .variance = 0.0f, .constant = true};
    }

    float scale = unit_scale(range), first = x[0] * scale, count = (float)n;
    vf scales = vf_all(scale), sum = vf_zero(), abs_sum = vf_zero();
    for (int i = 0; i < n; i += LANES) {
        vf v = vf_load_upto(x + i, n - i, x[0]) * scales;
        sum = sum + (v - vf_all(first));
        abs_sum = abs_sum + vf_keep_first(vf_abs(v), n - i);
    }
    /* A cruising speed varies by less than its mean is rounded, so the mean has two parts. */
    float offset = vf_sum(sum) / count;
    float mean = first + offset;
    float remainder = (first - mean) + offset;

    /* In blocks, or rounding would swallow the small terms after an outlier. */
    enum { BLOCK = 64 * LANES };
    float mean_error = 0.0f, m2 = 0.0f, m3 = 0.0f, m4 = 0.0f;
    for (int start = 0; start < n; start += BLOCK) {
        vf sum1 = vf_zero(), sum2 = sum1, sum3 = sum1, sum4 = sum1;
        int end = n < start + BLOCK ? n : start + BLOCK;
        for (int i = start; i < end; i += LANES) {
            vf v = vf_load_upto(x + i, end - i, x[0]) * scales;
            vf deviation = vf_keep_first(v - vf_all(mean) - vf_all(remainder), end - i);
            vf square = deviation * deviation;
            vf_store(centered + i, deviation);
            sum1 = sum1 + deviation;
            sum2 = sum2 + square;
            sum3 = vf_fma(square, deviation, sum3);
            sum4 = vf_fma(square, square, sum4);
        }
        mean_error += vf_sum(sum1) / count;
        m2 += vf_sum(sum2) / count;
        m3 += vf_sum(sum3) / count;
        m4 += vf_sum(sum4) / count;
    }
    /* m2 to m4 are the central moments, once corrected for what is left of the mean. */
    m4 -= 4.0f * mean_error * m3;
    m3 -= 3.0f * mean_error * m2;
    m2 -= mean_error * mean_error;

    float abs_mean = vf_sum(abs_sum) / count;
    float rms = sqrtf(m2 + (mean + mean_error) * (mean + mean_error));
    moments[ABS_MEAN] = abs_mean / scale;
    moments[VARIANCE] = m2 / scale / scale;
    moments[RMS] = rms / scale;
    moments[SKEWNESS] = m3 / m2 / sqrtf(m2);
    moments[KURTOSIS] = m4 / m2 / m2;
    moments[WAVEFORM_FACTOR] = rms / abs_mean;
    return (centering){.mean = mean, .variance = m2, .constant = false};
}

static void window_moments(const float *window, int samples, float *moments, float *scratch) {
    center_window(window, samples, scratch, moments);
}
