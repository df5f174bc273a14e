package quad

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func init() {
	preferHugePages = func(v []float64) {
		// Advice that the system refuses only costs time.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&v[0])), 8*len(v)), unix.MADV_HUGEPAGE)
	}
}
