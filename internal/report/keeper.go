package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/report/html"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// Paths are the files of one finding. One that could not be written is empty.
type Paths struct{ Seed, History, Report string }

var extensions = []string{".yaml", ".jsonl", ".html"}

// A Keeper saves the findings of one search in a folder. It replaces or removes
// only files that it made itself.
type Keeper struct {
	Dir string
	// Prefix starts the name of each file.
	Prefix string
	// Replay returns the command that runs a saved seed again.
	Replay func(seed string) string
	// Announce, if not nil, is given a line on each broken promise as soon as it is known.
	Announce func(line string)

	saved map[string]entry // by the finding's id, or draftName
	err   error
}

// draftName stands for the id of a finding that has yet to be shrunk.
const draftName = "unshrunk"

type entry struct {
	Paths
	// own is the files' path without its extension if this Keeper made them. It is
	// empty if they were there already.
	own string
}

// Watch has a search save each broken promise as it is seen, and each finding
// that wanted accepts as it is made, so that they outlive the process.
func (k *Keeper) Watch(cfg *search.Config, wanted func(*search.Finding) bool) {
	cfg.OnDraft = func(f *search.Finding) {
		paths := k.save(draftName, f)
		k.announce("broken promise: %s, in case %d, which is kept in %s while it is shrunk",
			f.Property, f.Seed.Found.Case, paths.where())
	}
	cfg.OnFinding = func(f *search.Finding) error {
		k.DropDraft() // first, since the disk may have room for only one
		_, again := k.saved[f.ID()]
		if wanted(f) {
			k.Save(f)
		}
		if f.Fails() && !again {
			k.announce("broken promise %s, saved in %s", f.ID(), k.Paths(f).where())
		}
		return nil
	}
}

func (p Paths) where() string { return cmp.Or(p.Seed, "no file") }

func (k *Keeper) announce(format string, args ...any) {
	if k.Announce != nil {
		k.Announce(fmt.Sprintf(format, args...))
	}
}

// Save writes f's files, in place of those of a larger finding with its id.
func (k *Keeper) Save(f *search.Finding) Paths { return k.save(f.ID(), f) }

// Paths returns the files that Save wrote for f.
func (k *Keeper) Paths(f *search.Finding) Paths { return k.saved[f.ID()].Paths }

// Err is the first failure to write or remove a file.
func (k *Keeper) Err() error { return k.err }

// save writes f's files under name, and removes those that k made for that name before.
func (k *Keeper) save(name string, f *search.Finding) Paths {
	seed := seedfile.Encode(f.Seed)
	before := k.saved[name]
	stem, made, err := claim(filepath.Join(k.Dir, Name(k.Prefix, name)), extensions, seed, before.own)
	if stem != before.own {
		k.discard(name)
	}
	var e entry
	if made {
		e.own = stem
	}
	if err == nil {
		e.Paths, err = k.write(stem, made, seed, f)
	}
	if k.saved == nil {
		k.saved = map[string]entry{}
	}
	k.saved[name] = e
	k.err = cmp.Or(k.err, err)
	return e.Paths
}

// write writes the files of a stem that has been claimed, the smallest and the
// most needed first. Unless they are fresh it writes only those that are missing.
func (k *Keeper) write(stem string, fresh bool, seed []byte, f *search.Finding) (paths Paths, first error) {
	put := func(ext string, contents func() ([]byte, error)) string {
		if !fresh && exists(stem+ext) {
			return stem + ext
		}
		data, err := contents()
		if err == nil {
			err = fill(stem+ext, data)
		}
		if err != nil {
			first = cmp.Or(first, err)
			return ""
		}
		return stem + ext
	}
	paths.Seed = put(".yaml", func() ([]byte, error) { return seed, nil })
	paths.History = put(".jsonl", func() ([]byte, error) { return encode(f.History) })
	paths.Report = put(".html", func() ([]byte, error) { return Report(f, k.Replay(stem+".yaml")) })
	return paths, first
}

// DropDraft removes the files of a broken promise that shrank to a known finding.
func (k *Keeper) DropDraft() { k.discard(draftName) }

// Settle ends a search: it removes the files of findings that smaller ones
// replaced, and returns those of the case that could not be judged, if there was one.
func (k *Keeper) Settle(r search.Result) (unjudged Paths) {
	for name := range k.saved {
		if !slices.ContainsFunc(r.Findings, func(f *search.Finding) bool { return f.ID() == name }) {
			k.discard(name)
		}
	}
	if r.Unjudged == nil {
		return unjudged
	}
	var seedErr, historyErr error
	name := Name(k.Prefix, "undecided")
	unjudged.Seed, seedErr = Keep(k.Dir, name, ".yaml", seedfile.Encode(r.Unjudged.Seed))
	if r.Unjudged.History != nil {
		unjudged.History, historyErr = KeepHistory(k.Dir, name, *r.Unjudged.History)
	}
	k.err = cmp.Or(k.err, seedErr, historyErr)
	return unjudged
}

// discard forgets the files that were saved under name, and removes them if k made them.
func (k *Keeper) discard(name string) {
	stem := k.saved[name].own
	delete(k.saved, name)
	if stem == "" {
		return
	}
	for _, ext := range extensions {
		err := os.Remove(stem + ext)
		if !errors.Is(err, fs.ErrNotExist) {
			k.err = cmp.Or(k.err, err)
		}
	}
}

// Report returns f's report. replay is the command that runs it again.
func Report(f *search.Finding, replay string) ([]byte, error) {
	return html.HTML([]html.Shown{{Finding: f, Chart: timeline.New(f.History, f.Lock), Command: replay}})
}
