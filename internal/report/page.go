package report

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/locksim/locksim/internal/report/html"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
)

// Page returns the one report of a run's findings, which are given with the most severe first.
// command returns what shows a finding again.
func Page(findings []*search.Finding, command func(*search.Finding) string) ([]byte, error) {
	shown := make([]html.Shown, len(findings))
	for i, f := range findings {
		shown[i] = html.Shown{Finding: f, Chart: timeline.Of(f.History, f.Finding), Command: command(f)}
	}
	return html.HTML(shown)
}

// Publish writes one page for findings, in place of those that k made for each. The page has the
// name of the first, which must have been saved. If it cannot be written the other pages stay.
func (k *Keeper) Publish(findings []*search.Finding) {
	if len(findings) == 0 {
		return
	}
	first := k.saved[findings[0].ID()]
	if !k.writePage(first, findings) {
		return
	}
	for _, f := range findings[1:] {
		e := k.saved[f.ID()]
		if e != nil && e != first {
			k.dropPage(e)
			e.Report = first.Report
		}
	}
}

// writePage makes a page of findings the report of e, and reports whether it could.
func (k *Keeper) writePage(e *entry, findings []*search.Finding) bool {
	if e == nil || e.stem == "" {
		return false
	}
	page, err := Page(findings, k.Command)
	if err == nil {
		err = k.placePage(e, page)
	}
	k.err = cmp.Or(k.err, err)
	return err == nil
}

// placePage puts a page beside e's seed or, if another run's page is there, under a name that no finding has.
func (k *Keeper) placePage(e *entry, page []byte) error {
	stem, made, err := claimPage(e, page)
	if err != nil {
		return err
	}
	path := stem + pageExt
	if path == e.ownPage {
		return Write(path, page)
	}
	if made {
		if err := fill(path, page); err != nil {
			return err
		}
	}
	k.dropPage(e)
	e.Report = path
	if made {
		e.ownPage = path
	}
	return nil
}

// claimPage is claim for e's page.
func claimPage(e *entry, page []byte) (stem string, made bool, err error) {
	beside := e.stem + pageExt
	if beside == e.ownPage || contains(beside, page) {
		return e.stem, false, nil
	}
	file, err := create(beside)
	if err == nil {
		return e.stem, true, file.Close()
	}
	if !errors.Is(err, fs.ErrExist) {
		return "", false, err
	}
	return claim(e.base, []string{pageExt, seedExt, historyExt}, page, strings.TrimSuffix(e.ownPage, pageExt))
}

// dropPage removes e's page if k made it.
func (k *Keeper) dropPage(e *entry) {
	if e.ownPage != "" {
		k.remove(e.ownPage)
	}
	e.Report, e.ownPage = "", ""
}

func (k *Keeper) remove(path string) {
	err := os.Remove(path)
	if !errors.Is(err, fs.ErrNotExist) {
		k.err = cmp.Or(k.err, err)
	}
}
