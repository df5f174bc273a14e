package simulator

import (
	"math"
	"time"
)

const (
	// startupShare is the share of a chunk's time that starting the program may take.
	startupShare = 0.05
	// longestChunk bounds the work that a kill can cost each worker, unless one row takes longer.
	longestChunk = 10 * time.Minute
	// slowestProbe is the longest time for one row that might be mostly start-up.
	slowestProbe = time.Minute
	// mostCells bounds the memory of a chunk's request.
	mostCells = 1 << 20
)

// A pace learns how many rows to give one start of a program: few enough that a
// kill costs little, and enough that start-up does. It uses the clock, which is
// safe because no result depends on how rows are grouped.
type pace struct {
	fixed             int     // the user's choice, or 0
	mostRows, growth  int     // growth limits the step beyond the largest chunk seen
	shortest, longest float64 // the bounds on the time to aim for; all times are in seconds

	largest       int
	rows, seconds float64 // sums over recent chunks
	single        float64 // the fastest chunk of one row
	startup       float64
}

func newPace(c *Config, shortest time.Duration, growth int) *pace {
	p := &pace{
		fixed: c.Chunk, mostRows: max(1, mostCells/len(c.Model.columns())), growth: growth,
		shortest: shortest.Seconds(), longest: longestChunk.Seconds(),
	}
	p.stayWithin(c.Timeout)
	return p
}

// stayWithin keeps chunks well clear of a time limit. Zero is no limit.
func (p *pace) stayWithin(limit time.Duration) {
	if limit > 0 {
		p.longest = min(p.longest, limit.Seconds()/4)
	}
}

// observe takes the time of a chunk as start-up plus a cost for each row.
func (p *pace) observe(rows int, took time.Duration) {
	n, seconds := float64(rows), max(took, time.Millisecond).Seconds()
	p.largest = max(p.largest, rows)
	p.rows, p.seconds = p.rows/2+n, p.seconds/2+seconds
	if rows > 1 {
		p.startup = min(max((n*p.single-seconds)/(n-1), 0), p.single)
	} else if p.single == 0 || seconds < p.single {
		p.single = seconds
	}
}

// rate is the rows done in a second, start-up included, or 0 at first.
func (p *pace) rate() float64 {
	if p.largest == 0 {
		return 0
	}
	return p.rows / p.seconds
}

// size returns the rows for the next chunk, given a worker's fair share of those left.
func (p *pace) size(share int) int {
	if p.fixed > 0 {
		return p.fixed
	}
	aim := min(max(p.shortest, p.startup/startupShare), p.longest)
	size := int(math.Round(aim * p.rate()))
	if p.largest == 1 && p.single < min(slowestProbe.Seconds(), p.longest) {
		size = max(size, 2) // only a second size can tell start-up from work
	}
	if share < 2*size {
		size = share // rather than start again for a remnant
	}
	return max(1, min(size, p.growth*p.largest, p.mostRows))
}
