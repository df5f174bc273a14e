package table

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/nestquad/nestquad"
)

func readText(text string, opt Options) (*Table, error) {
	return Read(strings.NewReader(text), "t.csv", opt)
}

// spellings all hold the same table.
var spellings = map[string]string{
	"plain":              "a,b\n1234.5,-2\n0.25,4\n",
	"Windows-1252 title": "PSA \x96 base case\na,b\n1234.5,-2\n0.25,4\n",
	"Fortran":            "a b\n  0.12345D+04 -2.0D+00\n  2.5D-01  4\n",
	"crlf":               "a,b\r\n1234.5,-2\r\n0.25,4",
	"cr":                 "a,b\r1234.5,-2\r0.25,4\r",
	"crcrlf":             "a,b\r\r\n1234.5,-2\r\r\n0.25,4\r\r\n",
	"bom":                "\ufeffa,b\n1234.5,-2\n0.25,4\n",
	"utf16":              "\xff\xfe" + strings.Join(strings.Split("a\tb\n1234.5\t-2\n0.25\t4\n", ""), "\x00") + "\x00",
	"write.csv":          "\"\",\"a\",\"b\"\n\"1\",1234.5,-2\n\"2\",0.25,4\n",
	"write.csv2":         "\"\";\"a\";\"b\"\n\"1\";1234,5;-2\n\"2\";0,25;4\n",
	"write.table":        "\"a\" \"b\"\n\"1\" 1234.5 -2\n\"2\" 0.25 4\n",
	"short header":       "a,b\n1,1234.5,-2\n2,0.25,4\n",
	"pandas":             ",a,b\n0,1234.5,-2\n1,0.25,4\n",
	"aligned":            "     a   b\n1234.5  -2\n  0.25   4\n",
	"title":              "My results, final\n\nRuns:,2\n\na,b\n1234.5,-2\n\n  \n0.25,4\n,\n,\n",
	"stan":               "# model = \"m\n# seed = 1\na,b\n# Adaptation\n# 0.5, 0.7\n1234.5,-2\n0.25,4\n#\n# Elapsed\n",
	"joined":             "a,b\n1234.5,-2\na,b\n0.25,4\n",
	"spaces":             "\"a\" , \"b\" \n1234.5, -2,\n0.25, 4,\n",
	"thousands":          "a,b\n\"1,234.5\",-2\n0.25,4\n",
	"thousands points":   "a;b\n1.234,5;-2\n0,25;4\n",
	"thousands spaces":   "a\tb\n1\u00a0234,5\t−2\n0,25\t４\n",
	"formatted":          "a,b\n\"£1,234.50\",(2)\n25%,$4\n",
	"sep":                "sep=;\na;b\n1234.5;-2\n0.25;4\n",
	"text column":        "note,a,b\n\"one; two,\nthree\",1234.5,-2\nfour,0.25,4\n",
	"row numbers":        "Sim,a,b\n1,1234.5,-2\n2,0.25,4\n",
	"fence":              "```csv\na,b\n1234.5,-2\n0.25,4\n```\n",
	"gap":                "a,,b\n1234.5,,-2\n0.25,,4\n",
}

func TestSpellings(t *testing.T) {
	want := mat.NewDense(2, 2, []float64{1234.5, -2, 0.25, 4})
	for name, text := range spellings {
		for _, opt := range []Options{{}, {Columns: []string{"a", "b"}}} {
			got, err := Read(iotest.OneByteReader(strings.NewReader(text)), "t.csv", opt)
			if err != nil {
				t.Errorf("%s, %+v: %v", name, opt, err)
			} else if !slices.Equal(got.Names, []string{"a", "b"}) || !mat.Equal(got.Data, want) {
				t.Errorf("%s, %+v: got %q %v", name, opt, got.Names, got.Data.RawMatrix().Data)
			}
		}
	}
}

func TestReadings(t *testing.T) {
	for text, want := range map[string]string{
		"x\n530,5\n568,25\n":           "[x] [530.5 568.25]",
		"x\n1,5\n2,5\n":                "[x] [1.5 2.5]",
		"Status Quo\n1\n2\n":           "[Status Quo] [1 2]",
		"a;b\n1,234;0,5\n":             "[a b] [1.234 0.5]",
		"a;b\n1.234;0,5\n":             "[a b] [1234 0.5]",
		"a,b\n\"1,234\",0.5\n":         "[a b] [1234 0.5]",
		"a,b\n1.234,2\n":               "[a b] [1.234 2]",
		"# a,b\n1,2\n":                 "[a b] [1 2]",
		"a,b\n(£),(QALY)\n1,2\n":       "[a b] [1 2]",
		"Costs,\na,b\n1,2\n":           "[a b] [1 2]",
		"Placebo,10\n3,2\n4,5\n":       "[Placebo 10] [3 2 4 5]",
		"a,b\nTRUE,FALSE\n":            "[a b] [1 0]",
		"a,a,b,b\n3,3,1,2\n":           "[a a.1 b.1 b.2] [3 3 1 2]",
		"\"rr[1,2]\",\"x\ny\"\n3,4\n":  "[rr[1,2] x y] [3 4]",
		"\"\",\"x\"\n\"a\",3\n\"b\",4": "[x] [3 4]",
	} {
		if got, err := readText(text, Options{}); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if s := fmt.Sprint(got.Names, got.Data.RawMatrix().Data); s != want {
			t.Errorf("%q: got %s, want %s", text, s, want)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "is empty",
		"a,b\n":                        "no row of numbers",
		"1,2\n3,4\n":                   "line 1: no row above",
		"a,b\n1,\n3,4\n5,6\n":          `line 2 (row 1), column "b": the cell is empty`,
		"a,b\nNA,NA\n3,4\n":            `line 2 (row 1), column "a": "NA" is not a finite`,
		"a,b\n1,2\n#DIV/0!,4\n":        `line 3 (row 2), column "a"`,
		"a,b\n1,2\n#¡VALOR!,4\n":       `line 3 (row 2), column "a"`,
		"a,b\n1,2\n#N/B,4\n":           `line 3 (row 2), column "a"`,
		"a,b\nabout 1,2\n3,4\n5,6\n":   `"about 1" is not a number`,
		"a,b\n1,2\n3,4,5\n6,7\n8,9\n":  "line 3 (row 2) has 3 cells",
		"a,b,c\n1,2\n3,4\n":            `column "c": the cell is empty`,
		"a;b\n1,234;2\n":               "decimal mark or a thousands separator",
		"a;b\n1.234;2\n":               "decimal mark or a thousands separator",
		"a;b\n1,5;2.5\n":               "use one of them throughout",
		"a,b\nGBP,years\n1,2\n":        "lines 1 and 2",
		"a,b\n1,2\n\"3,4\n":            "line 3: a quotation mark",
		",a\n1,2\n2,4\nMean,3\n":       "summary",
		"a,b\n1,2 kg\n3,4 kg\n":        `"2 kg" is not a number`,
		"a,b\n1,1e999\n":               `"1e999"`,
		"PK\x03\x04 a zipped workbook": "save it as \"CSV UTF-8",
		"co\xfbt,b\n1,2\n":             "line 1 is not UTF-8",
		"a,b\n\xa31,\xa32\n":           "line 2 is not UTF-8",
		"a\x00,\x00b\x00":              "not UTF-8",
	} {
		_, err := readText(text, Options{})
		if !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "t.csv") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestStrict(t *testing.T) {
	opt := Options{Columns: []string{"y"}, Strict: true}
	for _, text := range []string{"y\n1\n\n3\n", "y\n1\n\"\"\n3\n", "x,y\n0,1\n,\n0,3\n", "y\n1\nNA\n", "y\n1\noops\n", "\"\",\"y\"\n\"1\",1\n\"2\",Inf\n"} {
		var cell *CellError
		if _, err := readText(text, opt); !errors.As(err, &cell) || cell.Row != 2 || cell.Column != "y" {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if _, err := readText("y\n1,5\n2,5\n", opt); err == nil {
		t.Error("two cells were read as one number")
	}
	if got, err := readText("Loading y now\nnote,Y\nNA,1\nx,2\n\n", opt); err != nil || !slices.Equal(got.column(0), []float64{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := readText("a,b\n1,2\n", opt); err == nil || !strings.Contains(err.Error(), `no column "y"; its columns are ["a" "b"]`) {
		t.Errorf("got %v", err)
	}
}

func TestLenientFaultsWaitForSelect(t *testing.T) {
	got, err := readText("id,a,b\n1,5,6\n2,7,NA\n", Options{Lenient: true})
	if err != nil {
		t.Fatal(err)
	}
	if a, err := got.Select("a"); err != nil || a.At(1, 0) != 7 {
		t.Errorf("got %v, %v", a, err)
	}
	if _, err := got.Select("a", "b"); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), `line 3 (row 2), column "b"`) {
		t.Errorf("got %v", err)
	}
}

func TestIndex(t *testing.T) {
	table := Table{directory: directory{names: []string{"cost", "Cost", "Status Quo", "cou\u0302t"}}}
	for name, want := range map[string]int{"cost": 0, "Cost": 1, "status quo": 2, "status_quo": 2, "coût": 3, "COST": -1, "other": -1} {
		if got, err := table.Index(name); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%s: got %d, %v", name, got, err)
		}
	}
}

func TestSameRows(t *testing.T) {
	a, b := &Table{Source: "a", Data: mat.NewDense(2, 1, nil)}, &Table{Source: "b", Data: mat.NewDense(3, 1, nil)}
	if err := SameRows(a, a, b); SameRows(a, a) != nil || err == nil || !strings.Contains(err.Error(), "a has 2 rows but b has 3") {
		t.Errorf("got %v", err)
	}
}

func TestRowLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long.csv")
	if err := os.WriteFile(path, []byte("a\n"+strings.Repeat("1\n", maxRows+100)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path, Options{}); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestWrittenNumbersReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b, c", `say "d"`}[:rapid.IntRange(1, 3).Draw(t, "columns")]
		n := len(names) * rapid.IntRange(1, 15).Draw(t, "rows")
		want := mat.NewDense(n/len(names), len(names), rapid.SliceOfN(rapid.Float64Range(-1e300, 1e300), n, n).Draw(t, "data"))
		var text bytes.Buffer
		w := NewWriter(&text, names...)
		w.Matrix(want)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		for _, opt := range []Options{{}, {Columns: names, Strict: true}} {
			if got, err := readText(text.String(), opt); err != nil || !mat.Equal(got.Data, want) {
				t.Fatalf("%q: got %v, %v", &text, got, err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, opt := range []Options{{}, {Lenient: true}, {Columns: []string{"a"}, Key: "b"}, {Columns: []string{"a"}, Key: "b", Strict: true}} {
			got, err := readText(text, opt)
			if err != nil && !errors.Is(err, nestquad.ErrBadInput) {
				t.Fatalf("%v is not bad input", err)
			}
			if err == nil && len(got.Names) != got.Data.RawMatrix().Cols {
				t.Fatalf("%q name %d columns", got.Names, got.Data.RawMatrix().Cols)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []struct{ rows, columns int }{{16, 2}, {1024, 2}, {1_000_000, 14}} {
		b.Run(fmt.Sprint(size.rows, "x", size.columns), func(b *testing.B) {
			names, data := strings.Split("abcdefghijklmn"[:size.columns], ""), mat.NewDense(size.rows, size.columns, nil)
			data.Apply(func(int, int, float64) float64 { return float64(rand.IntN(1e8)) / 1e6 }, data)
			var text bytes.Buffer
			w := NewWriter(&text, names...)
			w.Matrix(data)
			if err := w.Flush(); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := Read(bytes.NewReader(text.Bytes()), "", Options{Columns: names, Strict: true}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func ExampleRead() {
	t, _ := Read(strings.NewReader("Costs, 2027\n\nSoC;Novel\n1502,9;3331,5\n1556,1;3399\n"), "costs.csv", Options{})
	j, _ := t.Index("novel")
	fmt.Println(t.Names, t.Data.At(0, j))
	// Output: [SoC Novel] 3331.5
}

func ExampleSplitNames() {
	fmt.Printf("%q", SplitNames(`rr[1,2],Status Quo, "Cost, total"`))
	// Output: ["rr[1,2]" "Status Quo" "Cost, total"]
}

func ExampleWriter() {
	w := NewWriter(os.Stdout, "option", "value", "runs")
	w.Row("\t=1+1", -0.5, 2000000.0)
	w.Row("a, b", nil, -3)
	_ = w.Flush()
	// Output:
	// option,value,runs
	// '=1+1,-0.5,2000000
	// "a, b",,-3
}
