package artifact

import (
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
)

func saveReport(path string, f *search.Finding, replay string) error {
	if path == "" {
		return nil
	}
	page, err := report.HTML(f, replay)
	if err != nil {
		return err
	}
	return Write(path, page)
}
