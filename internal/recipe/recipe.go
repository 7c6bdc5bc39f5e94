// Package recipe is the catalogue of protocols: an entry for each, and the registry
// of the built-in ones. The locks themselves do not import it.
package recipe

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim"
)

// A Recipe is a protocol and its entry in the catalogue.
type Recipe struct {
	sim.Protocol
	// Summary says in one sentence how the lock works or, if it is not Sound, what is wrong with it.
	Summary string
	// Source is the file to read, from the root of the module.
	Source string
	Class  Class
	// Breaks is the promise that a Flawed recipe breaks.
	Breaks checker.Property
	// Under has the kinds of fault that show the flaw. It is empty if the flaw needs none.
	Under []sim.FaultKind
	// Causes has the id of each way in which a Flawed recipe's flaw, or a Library's known bugs, break a promise.
	Causes []string
}

// A Class says what to expect of a recipe.
type Class string

// The classes.
const (
	Sound   Class = "sound"   // it keeps its promises
	Flawed  Class = "flawed"  // it has one deliberate flaw
	Library Class = "library" // it adapts an unmodified library, with whatever bugs that has
	Own     Class = "own"     // it is a user's, and is not built in
)

var registered []Recipe

// Register adds a family's recipes to the catalogue. Call it from init.
func Register(recipes ...Recipe) { registered = append(registered, recipes...) }

// All returns the registered recipes in order of name.
func All() []Recipe {
	return slices.SortedFunc(slices.Values(registered), func(a, b Recipe) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the registered recipe of that name, or an error that names the nearest.
func Find(name string) (Recipe, error) { return FindIn(All(), name) }

// FindIn is Find among some recipes.
func FindIn(all []Recipe, name string) (Recipe, error) {
	names := make([]string, len(all))
	for i, r := range all {
		names[i] = r.Name
	}
	name, err := text.Find("protocol", name, names)
	if err != nil {
		return Recipe{}, err
	}
	return all[slices.Index(names, name)], nil
}

// Lower returns p as simrun runs it. A built-in lock that adapts no library runs on Go's stock
// runtime, so it needs no second build, and gives the same results wherever simrun is installed.
func Lower(p sim.Protocol) search.Protocol {
	lowered := bridge.Lower(p)
	if slices.ContainsFunc(registered, func(r Recipe) bool { return r.Name == p.Name && r.Class != Library }) {
		lowered.Unpatched = engine.ErrNeedsNoPatch
	}
	return lowered
}

// Lowered returns r's protocol as simrun runs it. A user's lock may have the name of a built-in one, and still needs the patched runtime.
func (r Recipe) Lowered() search.Protocol {
	if r.Class == Own {
		return bridge.Lower(r.Protocol)
	}
	return Lower(r.Protocol)
}

// Protocols returns the protocol of each recipe.
func Protocols(recipes []Recipe) []sim.Protocol {
	protocols := make([]sim.Protocol, len(recipes))
	for i, r := range recipes {
		protocols[i] = r.Protocol
	}
	return protocols
}
