package table

import (
	"fmt"
	"slices"
)

// dropRowNumbers leaves out a first column that counts the rows, from 0 or 1,
// which would otherwise pass for a parameter or an option.
func (t *Table) dropRowNumbers() {
	const beyondChance = 20 // rows
	named := slices.Contains([]string{"id", "row", "run", "sim", "simulation", "iter", "iteration", "index", "#", "...1"}, fold(t.Names[0]))
	first := t.Data.At(0, 0)
	if len(t.Names) == 1 || first != 0 && first != 1 || !named && t.Rows() < beyondChance {
		return
	}
	for i := range t.Rows() {
		if t.Data.At(i, 0) != first+float64(i) {
			return
		}
	}
	t.Notes = append(t.Notes, fmt.Sprintf("%s: column %q numbers the rows and is left out", t.Source, t.Names[0]))
	rest := make([]int, len(t.Names)-1)
	for k := range rest {
		rest[k] = k + 1
	}
	t.Names, t.faults, t.Data = t.Names[1:], t.faults[1:], t.gather(rest)
}

// renameRepeats numbers the columns that share a name: a.1, a.2. The first
// keeps the bare name only if all hold the same values, so that it is not ambiguous.
func (t *Table) renameRepeats() {
	places := map[string][]int{}
	for j, name := range t.Names {
		places[name] = append(places[name], j)
	}
	noted := false
	for j, name := range slices.Clone(t.Names) {
		group := places[name]
		if len(group) < 2 || group[0] != j {
			continue
		}
		if first := t.column(j); !slices.ContainsFunc(group[1:], func(k int) bool { return !slices.Equal(first, t.column(k)) }) {
			group = group[1:]
		}
		suffix := 0
		for _, k := range group {
			for taken := true; taken; _, taken = places[t.Names[k]] {
				suffix++
				t.Names[k] = fmt.Sprintf("%s.%d", name, suffix)
			}
		}
		if !noted {
			t.Notes, noted = append(t.Notes, fmt.Sprintf("%s: columns that share a name are numbered, as in %q", t.Source, t.Names[group[0]])), true
		}
	}
}
