package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
)

// Open resumes the journal at path, or starts it. A file that holds anything
// but a journal with this header is refused and left as it is.
func Open(path string, header Header) (*Journal, error) {
	return open(path, os.O_CREATE, func(j *Journal) error {
		line, err := record{Header: &header}.encode()
		if err != nil {
			return err
		}
		start := append([]byte(firstLine), line...)
		found := make([]byte, len(start))
		n, err := j.file.ReadAt(found, 0)
		if errors.Is(err, io.EOF) && bytes.HasPrefix(start, found[:n]) {
			j.Header = header
			return cannotWrite(j.begin(start))
		}
		return j.load(&header)
	})
}

// OpenExisting opens the journal at path, whatever its model.
func OpenExisting(path string) (*Journal, error) {
	return open(path, 0, func(j *Journal) error { return j.load(nil) })
}

func open(path string, flag int, read func(*Journal) error) (*Journal, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nestquad.BadInput("the journal %s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR|flag, 0o666)
	if err != nil {
		return nil, nestquad.BadInput("cannot open the journal: %w", err)
	}
	j := &Journal{file: file, offsets: map[ID]int{}}
	if j.unlock, err = lock(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err := read(j); err != nil {
		return nil, errors.Join(err, j.release())
	}
	return j, nil
}

// begin writes the start of a journal whose file is empty, or was torn within that start.
func (j *Journal) begin(start []byte) error {
	if _, err := j.file.Write(start); err != nil {
		return err
	}
	// A new file's name is durable only once its directory is flushed, which not every system can do.
	if dir, err := os.Open(filepath.Dir(j.file.Name())); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

func (j *Journal) cutAt(size int64) error {
	if err := j.file.Truncate(size); err != nil {
		return err
	}
	_, err := j.file.Seek(size, io.SeekStart)
	return err
}

// load indexes the file, which must have the header want unless that is nil.
func (j *Journal) load(want *Header) error {
	lines := bufio.NewReader(j.file)
	size, err := j.loadHeader(lines)
	if err != nil {
		return err
	}
	if want != nil {
		if difference := j.Header.difference(*want); difference != "" {
			return nestquad.BadInput("the journal %s belongs to %s; name a new journal", j.file.Name(), difference)
		}
	}
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			if len(line) > 0 {
				j.tornAt = size
			}
			return nil
		} else if err != nil {
			return err
		}
		size += int64(len(line))
		if r, ok := decode(line); ok && j.fits(r) {
			j.index(r)
		} else {
			j.Damaged++
		}
	}
}

func (j *Journal) loadHeader(lines *bufio.Reader) (size int64, err error) {
	// A short or failed read fails the comparisons below.
	first, _ := lines.ReadSlice('\n')
	if version, ok := strings.CutPrefix(string(first), signature); !ok {
		return 0, nestquad.BadInput("%s is not a nestquad journal; name a new file", j.file.Name())
	} else if string(first) != firstLine {
		return 0, nestquad.BadInput("the journal %s has the format version %q; this nestquad reads %q",
			j.file.Name(), version, strings.TrimPrefix(firstLine, signature))
	}
	line, err := lines.ReadBytes('\n')
	r, ok := decode(line)
	if err != nil || !ok || r.Header == nil {
		return 0, nestquad.BadInput("line 2 of the journal %s is damaged, so its model is unknown; name a new journal", j.file.Name())
	}
	j.Header = *r.Header
	return int64(len(firstLine) + len(line)), nil
}

// fits reports whether r has the shape that the header promises. The name of
// an array becomes a path, so it must be a plain name.
func (j *Journal) fits(r record) bool {
	if r.Array != nil && (r.Array.Name == "" || strings.ContainsAny(r.Array.Name, `./\,`)) {
		return false
	}
	return r.Results == nil || len(r.Results.IDs) == len(r.Results.Outputs) &&
		!slices.ContainsFunc(r.Results.Outputs, func(row []float64) bool { return len(row) != len(j.Header.Outputs) })
}
