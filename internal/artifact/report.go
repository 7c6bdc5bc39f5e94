package artifact

import (
	"html"

	"github.com/locksim/locksim/internal/search"
)

func saveReport(path string, f *search.Finding, replay string) error {
	return Write(path, []byte("<!doctype html><meta charset=utf-8><p>"+html.EscapeString(f.Summary)+"<pre>"+html.EscapeString(replay)+"</pre>\n"))
}
