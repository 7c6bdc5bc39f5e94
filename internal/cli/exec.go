package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/process/client"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim"
)

// Exec is a lock in another process, as --exec and --server give it. The zero Exec is none.
// It only ever comes from the command line: no file names a command.
type Exec struct {
	Command string
	Servers []string
	// Known has the servers that --server may name. A program with none does not have these flags.
	Known map[string]func() sim.Server
}

// Choices returns the names that --server takes.
func (e Exec) Choices() []string { return slices.Sorted(maps.Keys(e.Known)) }

// Given reports whether either flag was typed.
func (e Exec) Given() bool { return e.Command != "" || len(e.Servers) > 0 }

// protocol runs the command, to learn what it declares. An error is a mistake in the flags.
func (e Exec) protocol() (search.Protocol, error) {
	names := e.Choices()
	if strings.TrimSpace(e.Command) == "" {
		return search.Protocol{}, errors.New("--server needs --exec, with the command that starts an adapter")
	}
	if len(e.Servers) == 0 {
		return search.Protocol{}, fmt.Errorf("--exec needs --server, with one of %s", strings.Join(names, ", "))
	}
	var servers []sim.Server
	for _, typed := range e.Servers {
		name, err := text.Find("server", typed, names)
		if err != nil {
			return search.Protocol{}, fmt.Errorf("--server: %w", err)
		}
		servers = append(servers, e.Known[name]())
	}
	return bridge.Lower(sim.Exec(e.Command, servers...)), nil
}

// flags returns the words that give e again.
func (e Exec) flags() []string {
	if !e.Given() {
		return nil
	}
	return []string{"--exec", e.Command, "--server", strings.Join(e.Servers, ",")}
}

// errNeedsExec is why a file of a lock in another process is not enough to run it.
var errNeedsExec = errors.New("that lock runs in another process, and no file can name its command: give --exec and --server")

// protocolOf returns the lock that a file was made with: that of --exec, or else the catalogue's of the name.
func (a *App) protocolOf(name string) (search.Protocol, error) {
	if a.Exec.Given() {
		return a.Exec.protocol()
	}
	if strings.HasPrefix(name, client.NamePrefix) && !a.Own() {
		return search.Protocol{}, fmt.Errorf("%s: %w", name, errNeedsExec)
	}
	return a.lookup(name)
}
