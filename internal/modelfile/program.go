package modelfile

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// A column is a strided view of numbers. A stride of 0 repeats one number.
type column struct {
	data   []float64
	stride int
}

func columnOf(m *mat.Dense, j, firstRow int) column {
	raw := m.RawMatrix()
	return column{raw.Data[firstRow*raw.Stride+j:], raw.Stride}
}

// A program evaluates some nodes on blocks of rows, an operation at a time. It
// is safe for concurrent use.
type program struct {
	steps     []step
	constants map[int]float64 // by register
	results   []int           // the register of each root
	inputs    []int           // that it reads, ascending
	registers int
	block     int // rows
	scratch   sync.Pool
}

// A step loads an input, if apply is nil, or applies an operation.
type step struct {
	apply func(dst, a, b, c []float64)
	input int
	dst   int
	args  [3]int
}

const (
	blockRows      = 256     // keeps the registers of a usual model in the first-level cache
	maxScratchSize = 1 << 18 // numbers; a huge model takes shorter blocks
)

func compile(roots ...*node) *program {
	order, place := ordered(roots)
	lastUse := make([]int, len(order))
	for i, n := range order {
		for _, arg := range n.args {
			if arg != nil {
				lastUse[place[arg]] = i
			}
		}
	}
	for _, root := range roots {
		lastUse[place[root]] = len(order)
	}
	p := &program{constants: map[int]float64{}}
	register := make([]int, len(order))
	var free []int
	for i, n := range order {
		if last := len(free) - 1; last >= 0 && n.op != constantLeaf {
			register[i], free = free[last], free[:last]
		} else {
			register[i] = p.registers
			p.registers++
		}
		if n.op == constantLeaf {
			p.constants[register[i]], lastUse[i] = n.value(), len(order)
			continue
		}
		if n.op == inputLeaf {
			p.inputs = append(p.inputs, n.input)
		}
		s := step{apply: operations[n.op].apply, input: n.input, dst: register[i]}
		for k, arg := range n.args[:operations[n.op].arity] {
			if s.args[k] = register[place[arg]]; lastUse[place[arg]] == i && !slices.Contains(n.args[:k], arg) {
				free = append(free, s.args[k])
			}
		}
		p.steps = append(p.steps, s)
	}
	for _, root := range roots {
		p.results = append(p.results, register[place[root]])
	}
	slices.Sort(p.inputs)
	p.block = min(blockRows, max(1, maxScratchSize/p.registers))
	return p
}

// run sets the first rows of output(k) to root k.
func (p *program) run(rows int, input, output func(int) column) {
	if rows == 0 {
		return
	}
	scratch := p.workspace()
	defer p.scratch.Put(scratch)
	for start := 0; start < rows; start += p.block {
		n := min(p.block, rows-start)
		register := func(r int) []float64 { return (*scratch)[r*p.block:][:n] }
		for i := range p.steps {
			s := &p.steps[i]
			if s.apply != nil {
				s.apply(register(s.dst), register(s.args[0]), register(s.args[1]), register(s.args[2]))
			} else {
				from := input(s.input)
				copyColumn(n, register(s.dst), 1, from.data[start*from.stride:], from.stride)
			}
		}
		for k, r := range p.results {
			to := output(k)
			copyColumn(n, to.data[start*to.stride:], to.stride, register(r), 1)
		}
	}
}

func copyColumn(n int, dst []float64, dstStride int, src []float64, srcStride int) {
	if dstStride == 1 && srcStride == 1 {
		copy(dst[:n], src[:n])
		return
	}
	for i := range n {
		dst[i*dstStride] = src[i*srcStride]
	}
}

func (p *program) workspace() *[]float64 {
	if scratch, ok := p.scratch.Get().(*[]float64); ok {
		return scratch
	}
	scratch := make([]float64, p.registers*p.block)
	for r, v := range p.constants {
		copyColumn(p.block, scratch[r*p.block:], 1, []float64{v}, 0)
	}
	return &scratch
}
