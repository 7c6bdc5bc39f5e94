package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

type doctorJSON struct {
	Version int          `json:"version"`
	Servers []serverJSON `json:"servers"`
}

// The values of a serverJSON's Status.
const (
	serverReady   = "ready"
	serverMissing = "missing"
	serverFailed  = "failed"
)

type serverJSON struct {
	Name    string `json:"name"`
	Status  string `json:"status"`
	Release string `json:"release,omitempty"`
	Problem string `json:"problem,omitempty"`
	Install string `json:"install,omitempty"`
}

// Doctor says which servers work, by running a case on each. A missing server is
// no error; one that is installed and fails, or is named and refused, is.
func (a *App) Doctor(ctx context.Context) error {
	workers, err := a.pool()
	if err != nil {
		return err
	}
	defer workers.Close()
	doc, exit := doctorJSON{Version: 1}, Passed
	for _, r := range a.Catalogue {
		p := r.Lowered()
		name := serverKinds(p)
		onOneServer := r.Class == recipe.Sound && len(p.Servers) == 1
		suitable := onOneServer || r.Class == recipe.Own
		tried := slices.ContainsFunc(doc.Servers, func(s serverJSON) bool { return s.Name == name })
		if tried || !suitable {
			continue
		}
		server := tryServer(ctx, workers, a.withRuntime(ctx, p))
		doc.Servers = append(doc.Servers, server)
		if server.Status == serverFailed {
			exit = Undecided
		}
	}
	if a.JSON {
		a.printJSON(doc)
	} else {
		a.printDoctor(doc)
	}
	return exitWith(exit)
}

func (a *App) printDoctor(doc doctorJSON) {
	var rows [][]string
	for _, s := range doc.Servers {
		rows = append(rows, []string{s.Name, s.Status, text.Safe(s.Release)})
	}
	a.printf("%s", a.table([]string{"server", "status", "release"}, rows))
	for _, s := range doc.Servers {
		if s.Problem != "" {
			a.printf("\n%s: %s\n", s.Name, text.Safe(s.Problem))
		}
		if s.Install != "" {
			a.printf("  %s\n", text.Safe(s.Install))
		}
	}
}

// serverKinds names each kind of server that p has.
func serverKinds(p search.Protocol) string {
	var names []string
	for _, server := range p.Servers {
		names = append(names, server.Name())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

// tryServer runs one case of p with no faults, and says how p's server did.
func tryServer(ctx context.Context, runner search.Runner, p search.Protocol) serverJSON {
	result, _ := search.Replay(ctx, runner, p, seedfile.File{}, nil)
	s := serverJSON{Name: serverKinds(p), Status: serverReady, Release: result.Server}
	var missing *driver.MissingError
	if errors.As(result.Undecided, &missing) {
		s.Status, s.Problem, s.Install = serverMissing, missing.Cause, missing.Install
		if !skippable(missing) {
			s.Status = serverFailed
		}
	} else if result.Undecided != nil {
		s.Status, s.Problem = serverFailed, result.Undecided.Error()
	}
	return s
}
