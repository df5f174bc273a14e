// Package slurm drives job arrays through Slurm's commands. Jobs go by a unique
// name, which is known before they are submitted, and not by number.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/nestquad/nestquad"
)

// LogEnding ends the name of a task's log, which begins with its index and a dot.
const LogEnding = "log"

// call runs one of Slurm's commands, and returns its output.
func call(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	// A user's default filters would hide our jobs from squeue and scancel.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_") || strings.HasPrefix(setting, "SBATCH_WAIT=")
	})
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s failed (%w): %s", program, err, bytes.TrimSpace(exit.Stderr))
	}
	return string(output), err
}

// MaxArrayTasks returns the most tasks that one array may have.
func MaxArrayTasks(ctx context.Context) (int, error) {
	config, err := call(ctx, "scontrol", "show", "config")
	if err != nil {
		return 0, fmt.Errorf("cannot reach Slurm: %w", err)
	}
	return parseMaxArrayTasks(config)
}

func parseMaxArrayTasks(config string) (int, error) {
	var limits []int
	for _, match := range regexp.MustCompile(`(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`).FindAllStringSubmatch(config, -1) {
		if limit, err := strconv.Atoi(match[1]); err == nil {
			limits = append(limits, limit)
		}
	}
	if len(limits) == 0 || slices.Min(limits) == 0 {
		return 0, errors.New("this Slurm allows no job arrays: scontrol shows no MaxArraySize above 0")
	}
	return slices.Min(limits), nil
}

// CheckOptions refuses the options for sbatch that would take a job out of our hands.
func CheckOptions(options []string) error {
	ours := []string{"--array", "--job-name", "--chdir", "--input", "--output", "--error", "--wrap", "--wait", "--test-only", "--quiet"}
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		switch {
		case !strings.HasPrefix(name, "--") || len(name) == 2 || strings.Contains(name, " "):
			return nestquad.BadInput("the option %q for sbatch must have the form --name or --name=value", option)
		case name == "--clusters" || name == "--cluster":
			return nestquad.BadInput("choose a cluster with the environment variable SLURM_CLUSTERS, which squeue and scancel also heed, and not with %s", name)
		case slices.Contains(ours, name):
			return nestquad.BadInput("nestquad manages its jobs itself, so it cannot pass %s to sbatch", name)
		}
	}
	return nil
}

// A Submission describes a job array.
type Submission struct {
	Name          string
	Dir           string // where the tasks start and write their logs
	Tasks, AtOnce int
	Options       []string
	Script        []string // its path, then its arguments
}

// Submit returns the number of the new job. It is never repeated, as a
// submission that seems to have failed may have been accepted.
func Submit(ctx context.Context, s Submission) (string, error) {
	// The whole path is read as a pattern, even the part that a relative name would take from --chdir.
	if strings.Contains(s.Dir, `\`) {
		return "", nestquad.BadInput("Slurm cannot write logs under %s, whose name has a backslash; keep the journal elsewhere", s.Dir)
	}
	log := strings.ReplaceAll(s.Dir, "%", "%%") + "/%a." + LogEnding
	output, err := call(ctx, "sbatch", slices.Concat(s.Options, []string{
		"--parsable", "--job-name=" + s.Name, fmt.Sprintf("--array=0-%d%%%d", s.Tasks-1, min(s.AtOnce, s.Tasks)),
		"--chdir=" + s.Dir, "--output=" + log, "--error=" + log,
		"--no-requeue", // a second start would write over the first one's files
	}, s.Script)...)
	id, _, _ := strings.Cut(strings.TrimSpace(output), ";")
	return id, err
}

// Cancel ends every task of the job with this name.
func Cancel(ctx context.Context, name string) error {
	_, err := call(ctx, "scancel", "--name="+name, user())
	return err
}

func user() string { return "--user=" + strconv.Itoa(os.Getuid()) }

// A State is what squeue says of a task. It is empty for a task that Slurm has
// forgotten, or that was cancelled before it had a record of its own.
type State string

// Two of the states in which a task ends.
const (
	Completed State = "COMPLETED"
	Failed    State = "FAILED"
)

// Active reports whether the task may yet run or write.
func (s State) Active() bool {
	return !slices.Contains([]State{"", Completed, Failed, "BOOT_FAIL", "CANCELLED", "DEADLINE", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}, s)
}

func (s State) String() string {
	if s == "" {
		return "no longer in the queue"
	}
	return string(s)
}

// A Job is what squeue says of an array.
type Job struct {
	States    map[int]State // by task
	TimeLimit time.Duration // 0 for none
}

// Queue returns the jobs with these names. It outlasts a restart of the controller.
func Queue(ctx context.Context, names []string) (map[string]Job, error) {
	const patience = time.Hour
	listing, err := backoff.Retry(ctx, func() (string, error) {
		listing, err := call(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", user(),
			"--name="+strings.Join(names, ","), "--format=%j %K %T %l")
		if errors.Is(err, exec.ErrNotFound) {
			err = backoff.Permanent(err)
		}
		return listing, err
	}, backoff.WithMaxElapsedTime(patience))
	return parseQueue(listing), backoff.LastError(err)
}

func parseQueue(listing string) map[string]Job {
	jobs := map[string]Job{}
	for line := range strings.Lines(listing) {
		var name, limit string
		var task int
		var state State
		if _, err := fmt.Sscanf(line, "%s %d %s %s", &name, &task, &state, &limit); err != nil {
			continue // a cluster's name, or the remains of a cancelled array
		}
		if _, ok := jobs[name]; !ok {
			jobs[name] = Job{map[int]State{}, parseLimit(limit)}
		}
		if !jobs[name].States[task].Active() { // a number can be listed again, for an older record
			jobs[name].States[task] = state
		}
	}
	return jobs
}

// parseLimit reads [[days-]hours:]minutes:seconds. Words such as UNLIMITED give 0.
func parseLimit(text string) (limit time.Duration) {
	fields := strings.Split(strings.Replace(text, "-", ":", 1), ":")
	slices.Reverse(fields)
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	for k := range min(len(fields), len(units)) {
		n, _ := strconv.Atoi(fields[k])
		limit += time.Duration(n) * units[k]
	}
	return limit
}
