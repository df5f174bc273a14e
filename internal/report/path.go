package report

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
)

// CheckPlotPath refuses a path that Save could not write. Call it before a long run.
func CheckPlotPath(path string) error { return CheckPath(path, ".svg", ".png") }

// CheckPagePath is CheckPlotPath for Page.Save.
func CheckPagePath(path string) error { return CheckPath(path, ".html", ".htm") }

// CheckPath refuses a file that cannot be written or, if any are given, lacks one of the endings. It changes nothing.
func CheckPath(path string, endings ...string) error {
	if endings != nil && !slices.Contains(endings, strings.ToLower(filepath.Ext(path))) {
		return nestquad.BadInput("cannot write %s: the name must end in %s", path, strings.Join(endings, " or "))
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return nestquad.BadInput("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			return errors.Join(file.Close(), os.Remove(path))
		}
	}
	if err != nil {
		return nestquad.BadInput("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return file.Close()
}
