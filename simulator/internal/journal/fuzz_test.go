package journal

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nestquad/nestquad"
)

// FuzzOpen tries each text as a file, and as records with good checksums, which
// chance alone would never get past the first check.
func FuzzOpen(f *testing.F) {
	const id = `"id00000000000000000001"`
	start, _ := record{Header: &header}.encode()
	start = append([]byte(firstLine), start...)
	for _, seed := range []string{
		"", "x,y\n1,2\n", signature + "2\n", string(start[:len(start)/2]), string(start) + "torn", "null\n{}\n[]",
		`{"plan":{"ids":[` + id + `],"inputs":"x,seed\n0.5,1\n"}}` + "\n" + `{"results":{"ids":[` + id + `],"outputs":[[2]]}}`,
		`{"results":{"ids":[` + id + `,` + id + `],"outputs":[[2],null]}}`,
		`{"results":{"ids":["id1"],"outputs":[[1e999]]}}`,
		`{"array":{"name":"a","tasks":[[` + id + `],null]}}`,
		`{"header":{"outputs":["y","z"]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		sealed := slices.Clone(start)
		for body := range bytes.SplitSeq(text, []byte("\n")) {
			sealed = slices.Concat(sealed, checksum(body), []byte(" "), body, []byte("\n"))
		}
		path := filepath.Join(t.TempDir(), "j")
		for _, file := range [][]byte{text, sealed} {
			fill(t, path, file)
			j, err := Open(path, header)
			if err != nil {
				if !errors.Is(err, nestquad.ErrBadInput) || !bytes.Equal(contents(t, path), file) {
					t.Fatalf("%q was refused wrongly, or changed: %v", file, err)
				}
				continue
			}
			if err := j.release(); err != nil {
				t.Fatal(err)
			}
			extend(t, path, 7, 0.25)
			if got := extend(t, path, 0).Outputs(ID{7}); len(got) != 1 {
				t.Fatalf("after %q, a new result came back as %v", file, got)
			}
		}
	})
}
