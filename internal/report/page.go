package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/orient/orient/internal/atomicfile"
)

//go:embed page.tmpl
var layout string

//go:embed page.css
var style string

var templates = template.Must(template.New("page").Funcs(template.FuncMap{
	"plain": plain, "short": short, "show": show, "hex": hex,
}).Parse(layout))

// A Page is a title and the sections added so far. Consecutive figures stand two to a row.
type Page struct {
	title    string
	sections []template.HTML
	err      error
}

// New returns a page without sections.
func New(title string) *Page { return &Page{title: title} }

// Heading adds a heading.
func (p *Page) Heading(text string) { p.add("heading", text) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.add("text", text) }

// A Fact is a named value. Floating-point values are shown to five significant digits.
type Fact struct {
	Name  string
	Value any
}

// Facts adds a list of key facts.
func (p *Page) Facts(facts ...Fact) { p.add("facts", facts) }

// Table adds a table whose cells are shown like the values of facts.
func (p *Page) Table(header []string, rows [][]any) {
	numeric := make([]bool, len(header))
	for i, row := range rows {
		if len(row) != len(header) {
			p.fail("table", "row %d has %d cells for %d columns", i, len(row), len(header))
			return
		}
		for j, cell := range row {
			numeric[j] = numeric[j] || isNumber(cell)
		}
	}
	p.add("table", map[string]any{"Header": header, "Rows": rows, "Numeric": numeric})
}

// Save replaces the file at path with the page. If a section failed, it
// returns the first such error and writes nothing.
func (p *Page) Save(path string) error {
	if p.err != nil {
		return p.err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		return templates.Execute(w, map[string]any{"Title": p.title, "Style": template.CSS(style), "Sections": p.sections})
	})
}

// A figure frames a drawing. Its legend is HTML, so that any script and any length of name wraps.
type figure struct {
	Title  string
	Body   template.HTML
	Legend []key
	Notes  []string
	Wide   bool
}

func (f *figure) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (p *Page) add(name string, data any) { p.sections = append(p.sections, p.render(name, data)) }

func (p *Page) render(name string, data any) template.HTML {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		p.fail(name, "%w", err)
	}
	return template.HTML(out.String())
}

func (p *Page) fail(section, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("report section %q: %w", section, fmt.Errorf(format, args...))
	}
}
