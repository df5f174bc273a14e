package main

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
)

func TestModelFlags(t *testing.T) {
	withProbe(t, func(a *app, flags *modelFlags, args []string) error {
		if err := oneModel(&cobra.Command{}, args); err != nil {
			return err
		}
		m, err := flags.open(t.Context(), a, args[0])
		if err != nil {
			return err
		}
		sigma, _ := m.Constant("sigma")
		shock, _ := m.Constant("shock")
		fmt.Fprint(a.stdout, m.G.Outputs(), sigma, shock, flags.limit)
		return nil
	})
	path := examplePath("option-shock")
	if got := invoke(t, "probe", path, "--set", "sigma=0.5,shock=1/4", "--budget", "1e3"); got.stdout != "1 0.5 0.25 1000" {
		t.Errorf("got %+v", got)
	}
	wantRefusal(t, `did you mean "sigma"`, "probe", path, "--set", "sigam=1")
	wantRefusal(t, "decimal point", "probe", path, "--set", "sigma=0,5")
	wantRefusal(t, "absent.yaml", "probe", "absent.yaml")
	wantRefusal(t, "--simulator", "probe", tempFile(t, "m.yaml", "variables: {x: poisson(1)}\noutputs: [y]"))
}

func TestBudgetDefaults(t *testing.T) {
	for _, c := range []struct {
		limit         countFlag
		tolerance     bool
		planned, want int
	}{{0, false, 0, 4096}, {0, true, 0, 1 << 22}, {0, true, 64, 64}, {100, true, 64, 100}, {100, false, 101, 0}} {
		flags := modelFlags{limit: c.limit}
		if got, err := flags.budget(c.tolerance, c.planned); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}
