package simulator

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A mock is a UM-Bridge server for testModel.
type mock struct {
	replies   map[string]string                                             // by path, in place of the right ones
	interfere func(w http.ResponseWriter, r *http.Request, call int32) bool // reports whether it has answered

	calls, running, crowded atomic.Int32
}

const mockJobs = 3

func (m *mock) start(t *testing.T) string {
	mux := http.NewServeMux()
	for path, reply := range map[string]string{
		"GET /Info":         `{"protocolVersion": 1.0, "models": ["forward"]}`,
		"POST /ModelInfo":   `{"support": {"Evaluate": true, "Gradient": false}}`,
		"POST /InputSizes":  `{"inputSizes": [1, 1]}`,
		"POST /OutputSizes": `{"outputSizes": [2]}`,
	} {
		if other, ok := m.replies[path]; ok {
			reply = other
		}
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
	}
	mux.HandleFunc("POST /Evaluate", m.evaluate)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func (m *mock) evaluate(w http.ResponseWriter, r *http.Request) {
	if m.running.Add(1) > mockJobs {
		m.crowded.Add(1)
	}
	time.Sleep(time.Millisecond)
	m.running.Add(-1)
	var request umRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Name != "forward" || request.Input[0][0]+request.Input[1][0] != request.Config["sum"] {
		http.Error(w, "a bad request", http.StatusBadRequest)
	} else if call := m.calls.Add(1); m.interfere == nil || !m.interfere(w, r, call) {
		fmt.Fprintf(w, `{"output": [[%v, %v]]}`, request.Config["k"]*request.Config["sum"], request.Config["seed"])
	}
}

func TestUMBridgeOutlastsAFlakyServer(t *testing.T) {
	t.Parallel()
	m := &mock{interfere: func(w http.ResponseWriter, r *http.Request, call int32) bool {
		switch call {
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 5:
			panic(http.ErrAbortHandler)
		case 9:
			<-r.Context().Done()
		default:
			return false
		}
		return true
	}}
	address := strings.Replace(m.start(t), "//", "//me:sesame@", 1)
	config := Config{Route: UMBridge{URL: address}, Jobs: mockJobs, Retries: 3, Timeout: 2 * time.Second, Journal: newJournal(t)}
	checkRun(t, config, testPoints(40))
	config.Route = UMBridge{address + "/", "forward"}
	checkRun(t, config, testPoints(40))
	if m.calls.Load() != 43 || m.crowded.Load() != 0 {
		t.Errorf("%d calls, of which %d passed the limit", m.calls.Load(), m.crowded.Load())
	}
	if strings.Contains(string(must(os.ReadFile(config.Journal))), "sesame") {
		t.Error("the journal holds the password")
	}
}

func TestUMBridgeChecksTheModelFirst(t *testing.T) {
	for want, replies := range map[string]map[string]string{
		"version 2":             {"GET /Info": `{"protocolVersion": 2.0}`},
		`one of ["a" "b"]`:      {"GET /Info": `{"protocolVersion": 1.0, "models": ["a", "b"]}`},
		"support Evaluate":      {"POST /ModelInfo": `{"support": {}}`},
		"inputs of sizes [3]":   {"POST /InputSizes": `{"inputSizes": [3]}`},
		"sizes [3 -1]":          {"POST /InputSizes": `{"inputSizes": [3, -1]}`},
		"outputs of sizes []":   {"POST /OutputSizes": `{}`},
		"its reply is not JSON": {"GET /Info": `<html>`},
	} {
		_, err := Open(t.Context(), Config{Model: testModel(), Route: UMBridge{(&mock{replies: replies}).start(t), "forward"}})
		checkError(t, err, true, want)
	}
}

func TestUMBridgeFailuresNameTheRow(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status      int
		reply, want string
		calls       int32
		badInput    bool
	}{
		{400, `{"error": {"type": "InvalidInput", "message": "too cold"}}`, "InvalidInput: too cold", 1, false},
		{500, `{"error": {"type": "InvalidOutput", "message": "diverged"}}`, "failed 2 times: status 500", 2, false},
		{200, `{"output": [[nan, 1]] }`, "nan", 1, true},
		{200, `{"output": [[1, null]]}`, "noise is null", 1, true},
		{200, `{"output": [[1], [2]]}`, "sizes [2]", 1, false},
	} {
		m := &mock{interfere: func(w http.ResponseWriter, _ *http.Request, _ int32) bool {
			http.Error(w, c.reply, c.status)
			return true
		}}
		_, totals, err := evaluate(t, Config{Route: UMBridge{URL: m.start(t)}, Retries: 1}, testPoints(5))
		checkError(t, err, c.badInput, c.want, "x = 0")
		if m.calls.Load() != c.calls || totals.Evaluated != 0 {
			t.Errorf("%s: %d calls, %+v", c.reply, m.calls.Load(), totals)
		}
	}
}
