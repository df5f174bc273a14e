//go:build !cgo || purego

package blas

// Backend names the linear-algebra library in use.
func Backend() string { return "pure Go (gonum)" }
