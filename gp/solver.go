package gp

import (
	"cmp"

	"github.com/nestquad/nestquad"
)

// DefaultMaxMemory is the memory that one solve may take unless a Solver says otherwise.
const DefaultMaxMemory = 4 << 30

// A Solver says how to solve a Design's linear system. The zero value chooses for itself.
type Solver struct {
	Method    Method
	MaxMemory int64 // bytes; 0 is DefaultMaxMemory
}

// A Method is a way of solving.
type Method int

// The methods.
const (
	Auto Method = iota
	Dense
)

// ParseMethod returns the Method that the command line calls name.
func ParseMethod(name string) (Method, error) {
	method, ok := map[string]Method{"auto": Auto, "dense": Dense}[name]
	if !ok {
		return 0, nestquad.BadInput("unknown solver %q; the solvers are auto, dense", name)
	}
	return method, nil
}

func (s Solver) admit(n int) error {
	if need, limit := 8*int64(n)*int64(n), cmp.Or(s.MaxMemory, DefaultMaxMemory); need > limit {
		return nestquad.BadInput("a dense solve of %d nodes needs %d MiB, and the limit is %d MiB", n, need>>20, limit>>20)
	}
	return nil
}
