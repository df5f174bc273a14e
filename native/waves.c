//go:build cgo && !purego

#include "dispatch.h"

// nq_cos_sin takes off the nearest quarter turn, sums Taylor's series on what is
// left, which is at most π/4, and turns the result back.
VECTORISED void nq_cos_sin(double *restrict cosine, double *restrict sine, const double *restrict amplitudes, long n) {
	for (long i = 0; i < n; i++) {
		double turns = cosine[i] - rint(cosine[i]), quarters = rint(4 * turns);
		double r = (4 * turns - quarters) * 0x1.921fb54442d18p0, q = r * r;
		double s = r - r * q * (1. / 6 - q * (1. / 120 - q * (1. / 5040 - q * (1. / 362880 - q * (1. / 39916800
			- q * (1. / 6227020800 - q * (1. / 1307674368000)))))));
		double c = 1 - q * (1. / 2 - q * (1. / 24 - q * (1. / 720 - q * (1. / 40320 - q * (1. / 3628800
			- q * (1. / 479001600 - q * (1. / 87178291200 - q * (1. / 20922789888000))))))));
		// The cosine and sine of −2 … 2 quarter turns.
		double along = 1 - fabs(quarters), across = quarters * (2 - fabs(quarters));
		cosine[i] = amplitudes[i] * (along * c - across * s);
		sine[i] = amplitudes[i] * (along * s + across * c);
	}
}
