package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nestquad/nestquad"
)

// The simulated model is noisy, and its discrete variable repeats rows.
const (
	simulatedModel = `
constants: {k: 2}
variables: {a: "normal(1, 1)", n: "binomial(3, 0.4)"}
outer: [a]
let: {mean: a + k*n}
outputs: [y]
`
	noisyProgram = `awk -F, 'NR == 1 { print "y"; next } { printf "%.17g\n", $4 + $5 % 2 }'`
)

func noisyOutput(mean, seed float64) float64 { return mean + math.Mod(seed, 2) }

// inScratch moves to an empty directory that holds model.yaml with the given f.
func inScratch(t *testing.T, f string) {
	t.Chdir(filepath.Dir(tempFile(t, "model.yaml", simulatedModel+"f: "+f)))
}

func runArgs(more ...string) []string {
	return append([]string{"run", "model.yaml", "--budget", "64"}, more...)
}

func estimateOf(t *testing.T, args ...string) float64 {
	t.Helper()
	return invokeJSON[nestquad.Result](t, args...)[0].Estimate
}

func serveNoisyModel(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Config struct{ Mean, Seed float64 } }
		_ = json.NewDecoder(r.Body).Decode(&request) // /Info has no body
		fmt.Fprintf(w, `{"protocolVersion": 1.0, "models": ["noisy"], "support": {"Evaluate": true}, "inputSizes": [2], "outputSizes": [1], "output": [[%v]]}`,
			noisyOutput(request.Config.Mean, request.Config.Seed))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSimulatorRoutesAgree(t *testing.T) {
	slurmConfig, _ := filepath.Abs("../../.tools/slurm/slurm.conf")
	inScratch(t, "y^2")
	want := estimateOf(t, runArgs("--simulator", noisyProgram)...)
	if exact := 1 + 3.9*3.9; math.Abs(want-exact) > 4 {
		t.Errorf("got %v, want about %v", want, exact)
	}
	for name, flags := range map[string][]string{
		"processes": {"--simulator", noisyProgram, "--jobs", "3", "--chunk", "7"},
		"UM-Bridge": {"--umbridge", serveNoisyModel(t), "--umbridge-model", "noisy", "--jobs", "4"},
		"Slurm":     {"--simulator", noisyProgram, "--slurm", "--slurm-partition", "test", "--slurm-time", "5", "--slurm-option=--nice=1", "--chunk", "32"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SLURM_CONF", slurmConfig)
			if _, err := os.Stat(slurmConfig); name == "Slurm" && (err != nil || exec.Command("sinfo").Run() != nil) {
				t.Skip("Slurm is not running on loopback; start it with .ci/slurm start")
			}
			if got := estimateOf(t, runArgs(flags...)...); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestJournalsFromTheCommandLine(t *testing.T) {
	inScratch(t, "y^2")
	logging := "tee -a given | " + noisyProgram
	evaluated := func(args ...string) int {
		t.Helper()
		_ = os.Remove("given")
		estimateOf(t, args...)
		given, _ := os.ReadFile("given")
		return strings.Count(string(given), "\n") - strings.Count(string(given), "seed")
	}
	args := runArgs("--simulator", logging, "--method", "nqmc", "--inner", "8")
	first := invoke(t, args...)
	journal, _, _ := strings.Cut(strings.TrimPrefix(first.stderr, "journal: "), "\n")
	if n := evaluated(args...); n != 64 {
		t.Errorf("with no --journal, a second run made %d evaluations", n)
	}
	if journals, _ := filepath.Glob("model-*.journal"); len(journals) != 2 {
		t.Errorf("journals: %q", journals)
	}
	args = append(args, "--journal", journal)
	if n := evaluated(append(args, "--budget", "128")...); n != 64 {
		t.Errorf("doubling the budget made %d evaluations", n)
	}
	args[1] = tempFile(t, "other.yaml", simulatedModel+"f: abs(y)")
	if n := evaluated(args...); n != 0 {
		t.Errorf("another f made %d evaluations", n)
	}
	wantRefusal(t, "other constants", append(args, "--set", "k=3")...)
	wantRefusal(t, "another simulator", append(args, "--simulator", noisyProgram)...)
	args[1] = tempFile(t, "other.yaml", strings.Replace(simulatedModel, "0.4", "0.5", 1))
	wantRefusal(t, "another model", args...)
}

func TestSimulatorFlagsAreChecked(t *testing.T) {
	inScratch(t, "y")
	wantRefusal(t, "no default budget", "run", "model.yaml", "--simulator", "true")
	wantRefusal(t, "needs --slurm", runArgs("--simulator", "true", "--slurm-time", "5")...)
	wantRefusal(t, "choose one", runArgs("--simulator", "true", "--umbridge", serveNoisyModel(t))...)
	wantRefusal(t, "negative", runArgs("--simulator", "true", "--retries", "-1")...)
	wantRefusal(t, "not a nestquad journal", runArgs("--simulator", "true", "--journal", "model.yaml")...)
	wantRefusal(t, "needs a simulator", "run", tempFile(t, "m.yaml", "variables: {x: poisson(1)}\noutputs: {y: x}"), "--journal", "j")
	if left, _ := filepath.Glob("*"); len(left) != 1 {
		t.Errorf("refused runs left %q", left)
	}
	got := invoke(t, runArgs("--simulator", "echo no licence >&2; exit 7")...)
	if got.status != exitFailure || !strings.Contains(got.stderr, "exit status 7\n  inputs: a = ") || !strings.Contains(got.stderr, "no licence") {
		t.Errorf("got %+v", got)
	}
}

func TestChemotherapyInPythonMatchesItsClosedForm(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not on PATH")
	}
	journal := filepath.Join(t.TempDir(), "journal")
	t.Chdir(filepath.Join("..", "..", "examples", "chemotherapy"))
	common := []string{"run", "--budget", "256", "--method", "nqmc"}
	want := estimateOf(t, append(common, "expressions.yaml")...)
	got := estimateOf(t, append(common, "simulator.yaml", "--simulator", "python3 chemotherapy.py", "--journal", journal)...)
	if math.Abs(got-want) > 1e-6 || math.Abs(got-361.31) > 100 {
		t.Errorf("Python gives %v and the closed form %v", got, want)
	}
}
