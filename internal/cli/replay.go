package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// ReplayFlags are the flags of replay, as typed.
type ReplayFlags struct {
	Protocol, Clock, Workload, JUnit string
	Accept                           []string
}

// apply overrides the clock and the workload of file with those that the flags give.
func (f ReplayFlags) apply(file *seedfile.File) (err error) {
	if f.Clock != "" {
		file.Wall, err = seedfile.ParseClock(f.Clock)
		if err != nil {
			return fmt.Errorf("--clock: %w", err)
		}
	}
	if f.Workload != "" {
		file.Schedule.Workload = f.Workload
		file.Digest = "" // another workload gives another history
	}
	return nil
}

// Replay runs a saved or typed schedule: that in a file, on standard input if path is "-", or of a report's first finding.
func (a *App) Replay(ctx context.Context, path string, flags ReplayFlags) error {
	decode := seedfile.Decode
	if strings.EqualFold(filepath.Ext(path), ".html") {
		decode = report.SeedOnPage
	}
	file, err := readInput(ctx, path, a.Stdin, decode)
	if err != nil {
		return err
	}
	source := inputName(path)
	if err := flags.apply(&file); err != nil {
		return err
	}
	name := cmp.Or(flags.Protocol, file.Protocol)
	if len(a.Catalogue) == 1 {
		name = cmp.Or(name, a.Catalogue[0].Name)
	}
	if flags.Protocol != "" && a.Exec.Given() {
		return errors.New("give either --protocol or --exec")
	}
	if name == "" && !a.Exec.Given() {
		return fmt.Errorf("%s names no protocol: add one, or give --protocol", source)
	}
	p, err := a.protocolOf(name)
	if err != nil && flags.Protocol == "" && !a.Exec.Given() && !errors.Is(err, errNeedsExec) {
		const advice = "A schedule that a test saved is replayed by that test, or on another lock with --protocol"
		return fmt.Errorf("%s: %w\n%s", source, err, advice)
	}
	if err != nil {
		return err
	}
	p, err = a.redeploy(ctx, p, &file)
	if err != nil {
		return err
	}
	if _, err := p.Fit(file.Schedule); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	accept, err := search.ParseIDs(flags.Accept)
	if err != nil {
		return err
	}
	workers, err := a.prepare(flags.JUnit)
	if err != nil {
		return err
	}
	defer workers.Close()

	p = a.forFile(ctx, p, file)
	o := a.newOutcome(a.Out, "replay", p.Name)
	began := time.Now()
	o.Result, _ = search.Replay(ctx, workers, p, file, accept)
	o.Elapsed = time.Since(began)
	a.keepReplay(o)
	return a.conclude([]*outcome{o}, flags.JUnit)
}

// redeploy returns p on the deployment of the flags, whose parts take the place of the file's.
func (a *App) redeploy(ctx context.Context, p search.Protocol, file *seedfile.File) (search.Protocol, error) {
	if a.Deployment.Files != nil {
		file.Schedule.ServerConfig = nil // even if the flags' files set nothing
	}
	protocols := []search.Protocol{p}
	err := a.deploy(ctx, protocols)
	return protocols[0], err
}

// forFile returns p on the deployment and the runtime that a file asks for. A topology can be what makes it need the patched one.
func (a *App) forFile(ctx context.Context, p search.Protocol, file seedfile.File) search.Protocol {
	if p.Protocol.Validate() == nil {
		s := p.Stamp(file.Schedule)
		p.Protocol, _ = p.Deploy(s.Topology, s.ServerConfig) // the replay reports a mistake in them
	}
	savedOnStock := file.Protocol == p.Name && file.AsSaved().Runtime == schedule.Stock
	if file.Wall || savedOnStock {
		return p
	}
	return a.withRuntime(ctx, p)
}

// keepReplay writes the files of a replay's findings.
func (a *App) keepReplay(o *outcome) {
	for _, f := range o.Findings {
		o.files.Save(f)
	}
	a.settle(o)
}
