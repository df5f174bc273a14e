package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nestquad/nestquad/internal/table"
)

// explainFlag says what is wrong with a number such as 0,01 or 3.5%.
func explainFlag(_ *cobra.Command, err error) error {
	bad, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok || !strings.HasPrefix(bad.GetFlag().Value.Type(), "float") {
		return err
	}
	return fmt.Errorf("invalid argument %q for \"--%s\" flag: give a number such as 0.035 or 40000, with a decimal point and no %% or thousands mark",
		bad.GetValue(), bad.GetFlag().Name)
}

// splitNames joins the lists of a repeatable flag.
func splitNames(lists []string) (names []string) {
	for _, list := range lists {
		names = append(names, table.SplitNames(list)...)
	}
	return names
}

// A countFlag is a positive whole number: 4096, 4,096, 1e6 or 2^20. It is 0 until it is set.
type countFlag int

func (c *countFlag) String() string { return strconv.Itoa(int(*c)) }
func (*countFlag) Type() string     { return "count" }

func (c *countFlag) Set(text string) error {
	if grouped, _ := regexp.MatchString(`^[1-9]\d{0,2}(,\d{3})+$`, text); grouped {
		text = strings.ReplaceAll(text, ",", "")
	}
	base, exponent, isPower := strings.Cut(text, "^")
	v, err := strconv.ParseFloat(base, 64)
	if isPower && err == nil {
		var power int
		power, err = strconv.Atoi(exponent)
		v = math.Pow(v, float64(power))
	}
	// To some, 2.000 is two thousand.
	pointed := strings.Contains(text, ".") && !strings.ContainsAny(text, "eE")
	if err != nil || pointed || v != math.Trunc(v) || v < 1 || v > min(1<<40, math.MaxInt) {
		return errors.New("give a whole number from 1 to 2^40, such as 4096, 1e6 or 2^20")
	}
	*c = countFlag(v)
	return nil
}

// A memoryFlag is --max-memory, in bytes.
type memoryFlag int64

func (m *memoryFlag) register(cmd *cobra.Command) {
	*m = 4 << 30
	cmd.Flags().Var(m, "max-memory", "refuse any solve that would need more memory than this")
}

func (m *memoryFlag) String() string { return humanize.IBytes(uint64(*m)) }
func (*memoryFlag) Type() string     { return "size" }

func (m *memoryFlag) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1000 || bytes > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("give a size with its unit, such as 500MB or 1.5GiB")
	}
	*m = memoryFlag(bytes)
	return nil
}
