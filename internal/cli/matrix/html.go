package matrix

import (
	"bytes"
	_ "embed" // the page's layout
	"html/template"
	"net/url"
	"path/filepath"

	"github.com/locksim/locksim/internal/report/html"
)

//go:embed page.html
var layout string

// HTML returns the matrix as the page that is to be saved at m.Page. Each break
// links to its report by a relative path, so the folder can be moved.
func (m *Matrix) HTML() ([]byte, error) {
	t, err := template.New("matrix").Funcs(template.FuncMap{
		"theme":  func() template.CSS { return template.CSS(html.Theme) },
		"legend": func() []Key { return m.Legend(Break.Name) },
		"link": func(b Break) (string, error) {
			path, err := filepath.Rel(filepath.Dir(m.Page), b.Report)
			return (&url.URL{Path: filepath.ToSlash(path), Fragment: b.id}).String(), err
		},
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, m)
	return out.Bytes(), err
}
