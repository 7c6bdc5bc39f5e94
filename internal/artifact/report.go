package artifact

import (
	"github.com/locksim/locksim/internal/lanes"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
)

// SaveReport writes f's report, from the chart of its lock.
func SaveReport(path string, f *search.Finding, chart *lanes.Chart, replay string) error {
	page, err := report.HTML(f, chart, replay)
	if err != nil {
		return err
	}
	return Write(path, page)
}
