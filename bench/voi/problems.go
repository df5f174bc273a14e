package main

import (
	"cmp"
	"fmt"
)

type problem struct {
	path       string
	wtp        float64
	budget     int
	quantities []quantity
}

// A quantity is an EVSI if it has a size, an EVPPI if it has a group, and otherwise the EVPI.
type quantity struct {
	group string
	size  float64
	truth float64
	slack float64 // the truth's own error
	table bool    // whether the study of tables has it
}

func (q quantity) String() string {
	if q.size > 0 {
		return fmt.Sprint("EVSI, size ", q.size)
	}
	return cmp.Or(q.group, "EVPI")
}

var chemotherapy = problem{"examples/chemotherapy/expressions.yaml", 20000, 4096, []quantity{
	{"", 0, 364.932, 0.01, true},
	{"L", 0, 328.338, 0.01, true},
	{"p2", 0, 260.269, 0.01, true},
	{"uh", 0, 103.305, 0.01, true},
	{"pd", 0, 48.212, 0.01, true},
	{"r", 0, 34.665, 0.01, true},
	{"p1", 0, 21.288, 0.01, true},
	{"ph", 0, 20.807, 0.01, false},
	{"ls", 0, 13.023, 0.01, false},
	{"lh", 0, 12.096, 0.01, false},
	{"us", 0, 3.311, 0.01, true},
	{"ur", 0, 0.636, 0.01, false},
	{"p1,L", 0, 329.625, 0.01, false},
	{"p1,p2", 0, 329.625, 0.01, true},
	{"ur,uh,us", 0, 104.047, 0.01, true},
	{"ph,pd,lh,ls", 0, 64.965, 0.01, true},
	{"p1,L,ph,pd,lh,ls", 0, 338.696, 0.01, true},
	{"ch,cs,cd", 0, 0, 0, true},
	{"", 50, 203.409, 0.01, false},
	{"", 150, 258.489, 0.01, false},
	{"", 500, 299.537, 0.01, false},
}}

// The truths after the first two are from exact.py.
var problems = []problem{
	{"examples/two-treatments.yaml", 1, 1024, []quantity{
		{"x5,x14", 0, 247.912, 0.001, true},
		{"x5", 0, 22.460, 0.001, true},
	}},
	chemotherapy,
	{"examples/voi/screening.yaml", 25000, 1024, []quantity{
		{"", 0, 30.478, 0.005, true},
		{"benefit", 0, 24.7115, 0.0001, true},
		{"late", 0, 0.9765, 0.0002, true},
		{"specificity", 0, 0, 0.00001, true},
		{"benefit,prevalence", 0, 26.1331, 0.0003, true},
		{"", 100, 16.2514, 0.001, false},
	}},
	{"examples/voi/flood-wall.yaml", 1, 1024, []quantity{
		{"", 0, 2.8316, 0.001, true},
		{"surge", 0, 2.62237, 0.0001, true},
		{"exposure", 0, 0.9812, 0.0003, true},
		{"trend", 0, 0.27983, 0.00001, true},
		{"rotten", 0, 0, 0, true},
		{"", 10, 0.12368, 0.00001, false},
	}},
	{"bench/voi/shapes.yaml", 1, 1024, []quantity{
		{"wave", 0, 0.23229, 0.00005, true},
		{"jump", 0, 0.23799, 0.00005, true},
		{"tail", 0, 0.33008, 0.00005, true},
		{"east,north", 0, 0.31237, 0.00005, true},
	}},
	{"bench/voi/rare.yaml", 1, 1024, []quantity{
		{"", 0, 1.10243, 0.00003, true},
		{"effect", 0, 0.10055, 0.00003, true},
		{"harm", 0, 0.33388, 0.0003, true},
		{"load", 0, 0.76206, 0.00003, true},
		{"idle", 0, 0, 0, true},
		{"", 4, 0.71897, 0.00003, false},
	}},
	{"bench/voi/doses.yaml", 1, 1024, []quantity{
		{"", 0, 0.11109, 0.00001, true},
		{"half", 0, 0.00263, 0.00001, true},
		{"toxicity", 0, 0.05212, 0.00001, true},
		{"top,price", 0, 0.03573, 0.00001, true},
		{"", 100, 0.04216, 0.00001, false},
	}},
	{"bench/voi/skewed.yaml", 1, 1024, []quantity{
		{"", 0, 9.35365, 0.0001, true},
		{"effect", 0, 5.50509, 0.00003, true},
		{"repairs", 0, 1.22908, 0.00003, true},
		{"daily", 0, 7.00859, 0.00003, true},
		{"", 5, 4.30558, 0.0001, false},
	}},
	{"bench/voi/counts.yaml", 1, 1024, []quantity{
		{"", 0, 5.71436, 0.0003, true},
		{"works", 0, 4.2, 0, true},
		{"visits", 0, 1.64547, 0.00003, true},
		{"noise", 0, 0.39894, 0.00003, true},
		{"wards,worth", 0, 3.29406, 0.00003, true},
	}},
}
