package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// Paths are the files of one finding, whose Report is the page of its whole run. One that could not be written is empty.
type Paths struct{ Seed, History, Report string }

const (
	seedExt    = ".yaml"
	historyExt = ".jsonl"
	pageExt    = ".html"
)

// A Keeper saves the findings of one search in a folder. It replaces or removes
// only files that it made itself.
type Keeper struct {
	Dir string
	// Prefix starts the name of each file.
	Prefix string
	// Command returns what shows a finding again, for somebody who has only the page.
	Command func(*search.Finding) string
	// Announce, if not nil, is given a line on each broken promise as soon as it is known.
	Announce func(line string)

	saved map[string]*entry // by the finding's id, or draftName
	err   error
}

// draftName stands for the id of a finding that has yet to be shrunk.
const draftName = "unshrunk"

type entry struct {
	Paths
	// base is the stem that was asked for, and stem the one that was claimed, if any was.
	base, stem string
	// own is stem if this Keeper made the seed and the history, and ownPage is Report if
	// it made that for this entry. They are empty for files that were there already.
	own, ownPage string
}

// Watch has a search save each broken promise as it is seen, and each finding
// that wanted accepts as it is made, so that they outlive the process. A broken
// promise has a page of its own until Publish.
func (k *Keeper) Watch(cfg *search.Config, wanted func(*search.Finding) bool) {
	cfg.OnDraft = func(f *search.Finding) {
		e := k.save(draftName, draftName, f)
		k.writePage(e, []*search.Finding{f})
		k.announce("broken promise: %s, in case %d, which is kept in %s while it is shrunk",
			f.Property, f.Seed.Found.Case, e.where())
	}
	cfg.OnFinding = func(f *search.Finding) error {
		k.DropDraft() // first, since the disk may have room for only one
		_, again := k.saved[f.ID()]
		if wanted(f) {
			k.Save(f)
		}
		if wanted(f) && f.Promised {
			k.Publish([]*search.Finding{f})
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

// Save writes f's seed and history, in place of the files of a larger finding with its id.
func (k *Keeper) Save(f *search.Finding) { k.save(f.ID(), f.Symptom(), f) }

// Paths returns the files that were written for f.
func (k *Keeper) Paths(f *search.Finding) Paths {
	e := k.saved[f.ID()]
	if e == nil {
		return Paths{}
	}
	return e.Paths
}

// Err is the first failure to write or remove a file.
func (k *Keeper) Err() error { return k.err }

// save writes f's seed and history under name, and removes the files that k made for that key before.
func (k *Keeper) save(key, name string, f *search.Finding) *entry {
	seed := seedfile.Encode(f.Seed)
	before := cmp.Or(k.saved[key], &entry{})
	e := &entry{base: filepath.Join(k.Dir, Name(k.Prefix, name))}
	stem, made, err := claim(e.base, []string{seedExt, historyExt, pageExt}, seed, before.own)
	k.dropPage(before)
	if stem != before.own {
		k.discard(key)
	}
	if made {
		e.own = stem
	}
	if err == nil {
		e.stem = stem
		e.Paths, err = write(stem, made, seed, f)
	}
	if k.saved == nil {
		k.saved = map[string]*entry{}
	}
	k.saved[key] = e
	k.err = cmp.Or(k.err, err)
	return e
}

// write writes the files of a stem that has been claimed, the smallest and the
// most needed first. Unless they are fresh it writes only those that are missing.
func write(stem string, fresh bool, seed []byte, f *search.Finding) (paths Paths, first error) {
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
	paths.Seed = put(seedExt, func() ([]byte, error) { return seed, nil })
	paths.History = put(historyExt, func() ([]byte, error) { return encode(f.History) })
	return paths, first
}

// DropDraft removes the files of a broken promise that shrank to a known finding.
func (k *Keeper) DropDraft() { k.discard(draftName) }

// Settle ends a search: it removes the files of findings that smaller ones
// replaced, publishes the rest, and returns the files of the case that could not be judged, if there was one.
func (k *Keeper) Settle(r search.Result) (unjudged Paths) {
	for key := range k.saved {
		if !slices.ContainsFunc(r.Findings, func(f *search.Finding) bool { return f.ID() == key }) {
			k.discard(key)
		}
	}
	k.Publish(r.Findings)
	if r.Unjudged == nil {
		return unjudged
	}
	var seedErr, historyErr error
	name := Name(k.Prefix, "undecided")
	unjudged.Seed, seedErr = Keep(k.Dir, name, seedExt, seedfile.Encode(r.Unjudged.Seed))
	if r.Unjudged.History != nil {
		unjudged.History, historyErr = KeepHistory(k.Dir, name, *r.Unjudged.History)
	}
	k.err = cmp.Or(k.err, seedErr, historyErr)
	return unjudged
}

// discard forgets the files that were saved under key, and removes those that k made.
func (k *Keeper) discard(key string) {
	e := cmp.Or(k.saved[key], &entry{})
	delete(k.saved, key)
	k.dropPage(e)
	if e.own != "" {
		k.remove(e.own + seedExt)
		k.remove(e.own + historyExt)
	}
}
