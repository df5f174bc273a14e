package slurm

import (
	"fmt"
	"reflect"
	"testing"
	"time"
)

func TestMaxArrayTasks(t *testing.T) {
	for config, want := range map[string]int{
		"MaxArraySize            = 1001\nMaxJobCount = 10000\n":                       1001,
		"MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=50": 50,
		"MaxArraySize = 0\n": 0,
	} {
		if got, err := parseMaxArrayTasks(config); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", config, got, err)
		}
	}
}

func TestParseQueue(t *testing.T) {
	got := parseQueue("CLUSTER: big\na 0 COMPLETED 1-02:03:04\na 1 PENDING 1-02:03:04\na 1 CANCELLED 1-02:03:04\nb 2 SUSPENDED UNLIMITED\nc 0 TIMEOUT 5:00\n")
	want := map[string]Job{
		"a": {map[int]State{0: Completed, 1: "PENDING"}, 26*time.Hour + 3*time.Minute + 4*time.Second},
		"b": {map[int]State{2: "SUSPENDED"}, 0},
		"c": {map[int]State{0: "TIMEOUT"}, 5 * time.Minute},
	}
	if !reflect.DeepEqual(got, want) || !got["b"].States[2].Active() || got["b"].States[0].Active() || got["c"].States[0].Active() {
		t.Errorf("got %v", got)
	}
}

func TestCheckOptions(t *testing.T) {
	for option, ok := range map[string]bool{
		"--mem=4G": true, "--exclusive": true, "--comment=two words": true,
		"--mem 4G": false, "-pshort": false, "script.sh": false, "--": false, "--wait": false, "--clusters=big": false,
	} {
		if err := CheckOptions([]string{option}); (err == nil) != ok {
			t.Errorf("%q: got %v", option, err)
		}
	}
}

func ExampleCheckOptions() {
	fmt.Println(CheckOptions([]string{"--mem=4G", "--array=1-9"}))
	// Output: nestquad manages its jobs itself, so it cannot pass --array to sbatch
}
