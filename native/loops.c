//go:build cgo && !purego

#include "dispatch.h"

// These constants are repeated in twins.go.
#define CHUNK 256
#define SMALLEST_EXP -708.0
#define LARGEST_EXP 709.0
#define SMALLEST_ENTRY 1e-100

// exp_in_range writes x as k·ln2 + r with |r| ≤ ln2/2, and sums Taylor's series
// in r, split in two halves to shorten the chain of dependent operations.
INLINE double exp_in_range(double x) {
	const double rounding_shift = 0x1.8p52;
	double shifted = x * 0x1.71547652b82fep0 + rounding_shift;
	double k = shifted - rounding_shift;
	double r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33, s = r * r;
	double even = 1. / 2 + s * (1. / 24 + s * (1. / 720 + s * (1. / 40320 + s * (1. / 3628800 + s * (1. / 479001600)))));
	double odd = 1. / 6 + s * (1. / 120 + s * (1. / 5040 + s * (1. / 362880 + s * (1. / 39916800 + s * (1. / 6227020800)))));
	uint64_t bits;
	memcpy(&bits, &shifted, sizeof bits);
	bits = (bits + 1023) << 52;
	double scale;
	memcpy(&scale, &bits, sizeof scale);
	return scale * (1 + (r + s * (even + r * odd)));
}

VECTORISED void nq_exp(double *x, long n) {
	for (long i = 0; i < n; i++) {
		double v = x[i], e = exp_in_range(v);
		x[i] = v < SMALLEST_EXP ? 0 : v > LARGEST_EXP ? INFINITY : e;
	}
}

// add_axis folds one axis into the running exponent and polynomial factor.
INLINE void add_axis(int first, int gaussian, double c1, double c2, double c3, long n, double x,
		const double *restrict y, double *restrict sum, double *restrict factor) {
	if (gaussian) {
		for (long j = 0; j < n; j++)
			sum[j] = (first ? 0 : sum[j]) - (x - y[j]) * (x - y[j]);
		return;
	}
	for (long j = 0; j < n; j++) {
		double r = fabs(x - y[j]);
		sum[j] = (first ? 0 : sum[j]) - r;
		factor[j] = (first ? 1 : factor[j]) * (1 + r * (c1 + r * (c2 + r * c3)));
	}
}

VECTORISED void nq_product(const double *c, int gaussian, long rows, long cols, long dim,
		const double *x, const double *y, long ystride, double *matrix, long stride) {
	_Alignas(64) double sum[CHUNK], factor[CHUNK];
	for (long j = 0; j < CHUNK; j++)
		factor[j] = 1;
	for (long start = 0; start < cols; start += CHUNK) {
		long n = cols - start < CHUNK ? cols - start : CHUNK;
		for (long i = 0; i < rows; i++) {
			add_axis(1, gaussian, c[1], c[2], c[3], n, x[i * dim], y + start, sum, factor);
			for (long a = 1; a < dim; a++)
				add_axis(0, gaussian, c[1], c[2], c[3], n, x[i * dim + a], y + a * ystride + start, sum, factor);
			double *restrict out = matrix + i * stride + start;
			for (long j = 0; j < n; j++) {
				double v = factor[j] * exp_in_range(sum[j]);
				out[j] = (sum[j] < SMALLEST_EXP) | (v < SMALLEST_ENTRY) ? 0 : v;
			}
		}
	}
}

VECTORISED void nq_log_slopes(double *dst, const double *c, int gaussian, long rows, long cols, long dim,
		const double *x, const double *y, long ystride, const double *matrix, long stride) {
	// One partial sum for each column lets the loops vectorise without reordering additions.
	_Alignas(64) double sum[CHUNK];
	const double c1 = c[1], c2 = c[2], c3 = c[3], q0 = 1 - c1, q1 = c1 - 2 * c2, q2 = c2 - 3 * c3;
	for (long start = 0; start < cols; start += CHUNK) {
		long n = cols - start < CHUNK ? cols - start : CHUNK;
		for (long a = 0; a < dim; a++) {
			const double *restrict ya = y + a * ystride + start;
			memset(sum, 0, sizeof sum);
			for (long i = 0; i < rows; i++) {
				const double *restrict w = matrix + i * stride + start;
				double xa = x[i * dim + a];
				if (gaussian)
					for (long j = 0; j < n; j++)
						sum[j] += 2 * w[j] * (xa - ya[j]) * (xa - ya[j]);
				else
					for (long j = 0; j < n; j++) {
						double r = fabs(xa - ya[j]);
						sum[j] += w[j] * r * (q0 + r * (q1 + r * (q2 + r * c3))) / (1 + r * (c1 + r * (c2 + r * c3)));
					}
			}
			double total = 0;
			for (long j = 0; j < n; j++)
				total += sum[j];
			dst[a] += total;
		}
	}
}
