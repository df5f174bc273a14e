package blas

import (
	"syscall"
	"unsafe"
)

func init() {
	adviseHugePages = func(data []float64) {
		// It is only advice: a refusal costs speed and nothing else.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data)), syscall.MADV_HUGEPAGE)
	}
}
