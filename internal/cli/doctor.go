package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

type doctorJSON struct {
	Version int          `json:"version"`
	Servers []serverJSON `json:"servers"`
}

type serverJSON struct {
	Name    string `json:"name"`
	Status  string `json:"status"` // ready, missing or failed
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
	for _, r := range recipe.All() {
		p := bridge.Lower(r.Protocol)
		name := p.Servers[0].Name()
		if r.Class == recipe.Sound && len(p.Servers) == 1 && !slices.ContainsFunc(doc.Servers, func(s serverJSON) bool { return s.Name == name }) {
			s := examine(ctx, workers, p)
			if doc.Servers = append(doc.Servers, s); s.Status == "failed" {
				exit = Undecided
			}
		}
	}
	if a.JSON {
		printJSON(a, doc)
		return exitWith(exit)
	}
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
	return exitWith(exit)
}

func examine(ctx context.Context, runner search.Runner, p search.Protocol) serverJSON {
	result, _ := search.Replay(ctx, runner, p, seedfile.File{}, nil)
	s := serverJSON{Name: p.Servers[0].Name(), Status: "ready", Release: result.Server}
	var missing *driver.MissingError
	if errors.As(result.Undecided, &missing) {
		s.Status, s.Problem, s.Install = "missing", missing.Cause, missing.Install
		if !optional(missing) {
			s.Status = "failed"
		}
	} else if result.Undecided != nil {
		s.Status, s.Problem = "failed", result.Undecided.Error()
	}
	return s
}

// optional reports whether a command that takes the servers at hand may go on
// without one. It may not if the user named a server that cannot be used.
func optional(missing *driver.MissingError) bool { return !missing.Named || !missing.Refused }

// absent says why such a command leaves p out, or is nil if it must try p.
func absent(p search.Protocol, wall bool) *driver.MissingError {
	_, err := search.Servers(p, wall)
	var missing *driver.MissingError
	if errors.As(err, &missing) && optional(missing) {
		return missing
	}
	return nil
}
