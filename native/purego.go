//go:build !cgo || purego

package native

func product(shape Shape, p Pairs)                  { productGo(shape, p) }
func logSlopes(dst []float64, shape Shape, p Pairs) { logSlopesGo(dst, shape, p) }
func exp(x []float64)                               { expGo(x) }
func cosSin(cos, sin, amplitudes []float64)         { cosSinGo(cos, sin, amplitudes) }
