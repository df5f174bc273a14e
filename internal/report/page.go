package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"os"
	"slices"
)

// A Page is a report in one HTML file, which needs no network and runs no script.
type Page struct {
	Title    string
	Summary  []string // paragraphs
	Warnings []string
	Sections []Section
}

// A Section has a heading and then, where they are set, text, charts and a table.
type Section struct {
	Heading, Text string
	Charts        []Chart
	Header        []string
	Rows          [][]string
}

//go:embed page.html
var pageTemplate string

// Save writes the page to path.
func (p Page) Save(path string) error {
	if err := CheckPagePath(path); err != nil {
		return err
	}
	layout := template.Must(template.New("page").Funcs(template.FuncMap{
		"svg":     func(c Chart) template.HTML { return template.HTML(SVG(c)) },
		"plain":   Plain,
		"numbers": Section.numberColumns,
	}).Parse(pageTemplate))
	var text bytes.Buffer
	if err := layout.Execute(&text, p); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// numberColumns reports which columns of the table are aligned to the right.
func (s Section) numberColumns() []bool {
	numbers := make([]bool, len(s.Rows[0]))
	for j := range s.Header {
		numbers[j] = !slices.ContainsFunc(s.Rows, func(row []string) bool { return !numeric().MatchString(row[j]) })
	}
	return numbers
}
