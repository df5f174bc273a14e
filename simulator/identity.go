package simulator

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/nestquad/nestquad/simulator/internal/journal"
)

// An identifier gives rows their seeds and ids. These are part of the journal's
// format: were they to change, no journal would apply any more.
type identifier struct {
	runSeed uint64
	owner   [sha256.Size]byte // of the model and the simulator
	asked   map[uint64]uint32 // how often each point has come up, by its digest
	buffer  []byte
}

func newIdentifier(runSeed uint64, h journal.Header) *identifier {
	owner := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", h.Simulator, h.Variables, h.Constants, h.Outputs, h.Model))
	return &identifier{runSeed: runSeed, owner: owner, asked: map[uint64]uint32{}}
}

// next returns the seed and the id for one more evaluation at point. The seed
// ignores the owner, so that routes agree and scenarios share their noise.
func (n *identifier) next(point []float64) (int32, journal.ID) {
	text := binary.BigEndian.AppendUint64(n.buffer[:0], n.runSeed)
	for _, v := range point {
		text = binary.BigEndian.AppendUint64(text, math.Float64bits(v))
	}
	digest := sha256.Sum256(text)
	key := binary.BigEndian.Uint64(digest[:])
	seed := scramble(uint32(1 + (binary.BigEndian.Uint64(digest[8:])>>1+uint64(n.asked[key]))%math.MaxInt32))
	n.asked[key]++

	n.buffer = append(binary.BigEndian.AppendUint32(text, seed), n.owner[:]...)
	digest = sha256.Sum256(n.buffer)
	return int32(seed), journal.ID(digest[:])
}

// scramble permutes 1 … 2³¹−1. The repeats of a point thus get distinct seeds
// that are not consecutive, which weak generators would turn into correlation.
func scramble(x uint32) uint32 {
	for _, odd := range [...]uint32{0x7feb352d, 0x046ca68b} {
		x = (x ^ x>>15) * odd & math.MaxInt32
	}
	return x ^ x>>16
}
