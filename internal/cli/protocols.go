package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	_ "github.com/locksim/locksim/protocols" // the catalogue
)

// lookup returns the catalogue's protocol of that name.
func lookup(name string) (search.Protocol, error) {
	r, err := recipe.Find(name)
	if err != nil {
		return search.Protocol{}, err
	}
	return recipe.Lower(r.Protocol), nil
}

// lookupAll returns each named protocol once.
func lookupAll(names []string) ([]search.Protocol, error) {
	var protocols []search.Protocol
	for _, name := range names {
		p, err := lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w See simrun list", err)
		}
		if !slices.ContainsFunc(protocols, func(other search.Protocol) bool { return other.Name == p.Name }) {
			protocols = append(protocols, p)
		}
	}
	return protocols, nil
}

// missingServer returns why a command that takes the servers at hand leaves p out,
// or nil if the command must try p. wall says whether p is to run on the wall clock.
func missingServer(p search.Protocol, wall bool) *driver.MissingError {
	_, err := search.Servers(p, wall)
	var missing *driver.MissingError
	if errors.As(err, &missing) && skippable(missing) {
		return missing
	}
	return nil
}

// skippable reports whether a command may go on without a missing server. It may
// not if the user named an installation of that server, and locksim refused it.
func skippable(missing *driver.MissingError) bool { return !missing.Named || !missing.Refused }
