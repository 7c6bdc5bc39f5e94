package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
)

// Own reports whether the catalogue is a user's, and not the built-in one.
func (a *App) Own() bool { return a.Catalogue[0].Class == recipe.Own }

// namesOf returns the names of the catalogue's protocols of some classes, class by class.
func (a *App) namesOf(classes ...recipe.Class) (names []string) {
	for _, class := range classes {
		for _, r := range a.Catalogue {
			if r.Class == class {
				names = append(names, r.Name)
			}
		}
	}
	return names
}

// lookup returns the catalogue's protocol of that name.
func (a *App) lookup(name string) (search.Protocol, error) {
	r, err := recipe.FindIn(a.Catalogue, name)
	if err != nil {
		return search.Protocol{}, err
	}
	return r.Lowered(), nil
}

// lookupAll returns each named protocol once.
func (a *App) lookupAll(names []string) ([]search.Protocol, error) {
	var protocols []search.Protocol
	for _, name := range names {
		p, err := a.lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w\nSee %s", err, a.command("list"))
		}
		if !slices.ContainsFunc(protocols, func(other search.Protocol) bool { return other.Name == p.Name }) {
			protocols = append(protocols, p)
		}
	}
	return protocols, nil
}

// choose returns the named protocols on the deployment of the flags. With no names it
// takes those of some classes, and leaves out any that cannot have the topology.
func (a *App) choose(ctx context.Context, names []string, classes ...recipe.Class) ([]search.Protocol, error) {
	named := len(names) > 0
	if !named {
		names = a.namesOf(classes...)
	}
	protocols, err := a.lookupAll(names)
	if err != nil {
		return nil, err
	}
	if !named && slices.ContainsFunc(protocols, a.Deployment.suits) {
		protocols = slices.DeleteFunc(protocols, func(p search.Protocol) bool { return !a.Deployment.suits(p) })
	}
	return protocols, a.deploy(ctx, protocols)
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
