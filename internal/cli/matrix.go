package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/cli/matrix"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/testdata/seeds"
)

// MatrixFlags are the flags of matrix, as typed. Nil is a flag that was not given.
type MatrixFlags struct {
	Faults           *string
	Cases            *int
	Seed             uint64
	Markdown, NoPage bool
}

// Matrix searches each protocol under each column of faults. With no names it
// takes every protocol whose servers are installed.
func (a *App) Matrix(ctx context.Context, names []string, flags MatrixFlags) error {
	protocols, err := a.choose(ctx, names, recipe.Own, recipe.Sound, recipe.Flawed, recipe.Library)
	if err != nil {
		return err
	}
	m, err := a.newMatrix(names, protocols, flags)
	if err != nil {
		return err
	}
	workers, err := a.prepare("")
	if err != nil {
		return err
	}
	defer workers.Close()
	if len(names) == 0 {
		protocols = installed(m, protocols)
	}
	saved, err := matrix.ReadSeeds(seeds.Files)
	if err != nil {
		return undecided(err)
	}
	for n, p := range protocols {
		p = a.withRuntime(ctx, p)
		r, _ := recipe.FindIn(a.Catalogue, p.Name) // it came from the catalogue
		row := matrix.Row{Protocol: p.Name, Class: string(r.Class)}
		row.Topology, _ = p.Deployment()
		replayer, runner := saved.On(workers, p), matrix.SharePrograms(workers)
		for _, column := range m.Columns {
			if cell, stuck := row.Stuck(p, column); stuck {
				row.Cells = append(row.Cells, cell)
				continue
			}
			cfg := m.Search(column)
			cfg.SkipPitfalls = flags.NoPage
			result := a.searchCell(ctx, runner, p, cfg, fmt.Sprintf("%d/%d %s, %s", n+1, len(protocols), p.Name, column.Name))
			replayer.Extend(ctx, column, &result)
			cell := matrix.NewCell(column, result)
			a.saveCell(&cell, result, !flags.NoPage)
			row.Server = cmp.Or(row.Server, result.Server)
			row.Cells = append(row.Cells, cell)
		}
		m.Rows = append(m.Rows, row)
	}
	return a.concludeMatrix(m, flags.Markdown)
}

// newMatrix returns the matrix that flags ask for, with its columns and no rows.
func (a *App) newMatrix(names []string, protocols []search.Protocol, flags MatrixFlags) (m *matrix.Matrix, err error) {
	m = &matrix.Matrix{Version: 1, Seed: flags.Seed, Rows: []matrix.Row{}, Skipped: []matrix.Skip{}}
	faults := matrix.DefaultFaults(protocols)
	if flags.Faults != nil {
		faults = *flags.Faults
	}
	m.Columns, err = matrix.ParseColumns(faults, protocols)
	if err != nil {
		return nil, fmt.Errorf("--faults: %w", err)
	}
	if flags.Markdown && a.JSON {
		return nil, errors.New("give --json or --markdown, not both")
	}
	args := slices.Concat([]string{"matrix"}, names, a.Deployment.words(), []string{"--faults", faults, "--seed", fmt.Sprint(m.Seed)})
	if flags.Cases != nil {
		m.Cases = *flags.Cases
		if m.Cases < 1 {
			return nil, errors.New("--cases must be at least 1")
		}
		args = append(args, "--cases", fmt.Sprint(m.Cases))
	}
	if flags.Markdown {
		args = append(args, "--markdown")
	}
	if flags.NoPage {
		args = append(args, "--no-page")
	} else {
		m.Page = filepath.Join(a.Out, "matrix.html")
	}
	m.Command = a.publishedCommand(args...)
	return m, nil
}

// installed returns those of protocols whose servers are installed. It records the rest in m as skipped.
func installed(m *matrix.Matrix, protocols []search.Protocol) []search.Protocol {
	return slices.DeleteFunc(protocols, func(p search.Protocol) bool {
		missing := missingServer(p, false)
		if missing != nil {
			m.Skip(p.Name, missing)
		}
		return missing != nil
	})
}

// searchCell runs the search of one cell, under a progress bar with that title.
func (a *App) searchCell(
	ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config, title string,
) search.Result {
	if ctx.Err() != nil {
		return search.Result{Protocol: p.Name, Undecided: search.ErrInterrupted, Stopped: search.ErrInterrupted}
	}
	bar := a.progress(title, cfg)
	defer bar.clear()
	cfg.OnCase = func(state *search.State) error {
		bar.show(state)
		return nil
	}
	return search.Run(ctx, runner, p, cfg)
}

// saveCell writes a cell's broken promises, its pitfalls if they are wanted, their
// one page, and the case that it could not judge.
func (a *App) saveCell(cell *matrix.Cell, r search.Result, pitfalls bool) {
	o := a.newOutcome(filepath.Join(a.Out, "matrix"), r.Protocol, cell.Column)
	o.Result = r
	o.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f *search.Finding) bool { return !f.Promised && !pitfalls })
	for _, f := range o.Findings {
		o.files.Save(f)
	}
	a.settle(o)
	for i := range cell.Breaks {
		b := &cell.Breaks[i]
		if b.Finding != nil {
			paths := o.files.Paths(b.Finding)
			b.File, b.History, b.Report = paths.Seed, paths.History, paths.Report
		}
		b.Finding = nil // so that the matrix does not keep every history in memory
	}
	if o.undecidedCase.Seed != "" {
		cell.Doubt += ". To run that case again: " + a.publishedCommand("replay", report.Operand(o.undecidedCase.Seed))
	}
}
