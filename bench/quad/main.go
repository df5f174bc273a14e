// Command quad measures package quad: go run ./bench/quad STUDY.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"
)

var runs = flag.Int("runs", 20, "repetitions of each case")

func main() {
	studies := map[string]func(){"genz": genzStudy, "other": other, "rough": rough, "control": control, "sobolev": sobolev, "selection": selection, "stein": stein}
	flag.Parse()
	study, ok := studies[flag.Arg(0)]
	if !ok {
		log.Fatalf("name a study: %v", slices.Sorted(maps.Keys(studies)))
	}
	study()
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func percent(hits, total int) string { return fmt.Sprintf("%.0f%%", 100*float64(hits)/float64(total)) }
