/* The 3-level db6 wavelet packet transform, with symmetric extension. Lanes run over time, so one
 * signal fills the vector unit. The reference is PyWavelets' dwt and idwt. */

static const float LOW_PASS[SW_TAPS] = {0.1115407434f,    0.4946238904f,   0.751133908f,
                                        0.3152503517f,    -0.226264694f,   -0.1297668676f,
                                        0.09750160559f,   0.02752286553f,  -0.03158203932f,
                                        0.0005538422012f, 0.004777257511f, -0.001077301085f};

/* The high-pass filter is the low-pass one, reversed and with every other sign turned. */
INLINE float tap(bool high, int index) {
    if (!high) return LOW_PASS[index];
    return index % 2 ? -LOW_PASS[SW_TAPS - 1 - index] : LOW_PASS[SW_TAPS - 1 - index];
}

enum { LEAD = 2 * SW_PAD, MIRRORED = SW_TAPS - 2 };

typedef struct packet_tree {
    int length[SW_DEPTH + 1], room[SW_DEPTH + 1];
    float *level[SW_DEPTH + 1];
    float *spare[2];
    float *bands; /* SW_BANDS rows of room[0] */
} packet_tree;

/* sw_features_scratch counts the same parts. */
static packet_tree plant_tree(int samples, float *scratch) {
    packet_tree tree;
    float *next = scratch;
    for (int depth = 0; depth <= SW_DEPTH; depth++, samples = sw_halved(samples)) {
        tree.length[depth] = samples;
        tree.room[depth] = sw_node_room(samples);
        tree.level[depth] = next + LEAD;
        next += tree.room[depth] << depth;
    }
    tree.spare[0] = next;
    tree.spare[1] = next + tree.room[1];
    tree.bands = next + 2 * tree.room[1];
    /* Lanes past a node's end are computed and ignored; stale bits there could be slow denormals.
     */
    memset(scratch, 0, (size_t)(tree.bands - scratch) * sizeof(float));
    return tree;
}

INLINE float *node(const packet_tree *tree, int depth, int index) {
    return tree->level[depth] + index * tree->room[depth];
}

static void mirror_ends(float *x, int n) {
    UNROLLED
    for (int i = 0; i < MIRRORED; i++) x[-1 - i] = x[i];
    UNROLLED
    for (int i = 0; i <= MIRRORED; i++) x[n + i] = x[n - 1 - i];
}

static void split(const float *x, int half, float *low, float *high, float *const spare[2]) {
    float *even = spare[0], *odd = spare[1];
    for (int k = 0; k < half + MIRRORED / 2; k += LANES) {
        vf evens, odds;
        vf_load_pairs(x - MIRRORED + 2 * k, &evens, &odds);
        vf_store(even + k, evens);
        vf_store(odd + k, odds);
    }
    for (int k = 0; k < half; k += LANES) {
        vf lows = vf_zero(), highs = vf_zero();
        UNROLLED
        for (int t = 0; t < SW_TAPS; t++) {
            vf v = vf_load((t % 2 ? odd : even) + k + t / 2);
            lows = vf_fma(v, vf_all(tap(false, t)), lows);
            highs = vf_fma(v, vf_all(tap(true, t)), highs);
        }
        vf_store(low + k, lows);
        vf_store(high + k, highs);
    }
}

static void decompose(const packet_tree *tree) {
    for (int depth = 0; depth < SW_DEPTH; depth++) {
        for (int i = 0; i < 1 << depth; i++) mirror_ends(node(tree, depth, i), tree->length[depth]);
        for (int i = 0; i < 1 << depth; i++)
            split(node(tree, depth, i), tree->length[depth + 1], node(tree, depth + 1, 2 * i),
                  node(tree, depth + 1, 2 * i + 1), tree->spare);
    }
}

/* One inverse step, with the sibling node taken as zero. */
static void expand(const float *from, bool high, int n, float base, float *to) {
    vf taps[SW_TAPS];
    UNROLLED
    for (int t = 0; t < SW_TAPS; t++) taps[t] = vf_all(high ? tap(true, t) : tap(false, t));
    for (int k = 0; 2 * k < n; k += LANES) {
        vf even = vf_all(base), odd = even;
        UNROLLED
        for (int t = 0; t < SW_TAPS / 2; t++) {
            vf v = vf_load(from + k + t);
            even = vf_fma(v, taps[MIRRORED - 2 * t], even);
            odd = vf_fma(v, taps[MIRRORED - 2 * t + 1], odd);
        }
        vf_store_pairs(to + 2 * k, even, odd);
    }
}

INLINE float *band_row(const packet_tree *tree, int band) {
    return tree->bands + band * tree->room[0];
}

/* Brings one leaf back to the window's length, zero-padded. */
static void reconstruct(const packet_tree *tree, int band, float mean) {
    int leaf = band ^ band >> 1; /* frequency order is the Gray code of the path */
    float *row = band_row(tree, band);
    expand(node(tree, SW_DEPTH, leaf), leaf & 1, tree->length[2], 0.0f, tree->spare[0]);
    expand(tree->spare[0], leaf & 2, tree->length[1], 0.0f, tree->spare[1]);
    expand(tree->spare[1], leaf & 4, tree->length[0], band == 0 ? mean : 0.0f, row);
    vf_store(row + tree->length[0], vf_zero());
}
