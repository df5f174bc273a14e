version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, intrange, misspell, modernize, nilerr, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      # Text for a terminal or a buffer; writers that matter are checked when flushed or closed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
