// Package results stores what the bug benchmark measures, and prints it as Markdown.
package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// The groups of locks.
const (
	Recipes   = "recipes"   // the catalogue's flawed recipes and libraries
	Libraries = "libraries" // the libraries in examples
	Missed    = "missed"    // bugs that locksim once passed
	Planted   = "planted"   // bugs that were written with no knowledge of the search
	Mutants   = "mutants"
	Sound     = "sound" // the mutants' recipes and the planted locks without their bugs, in which nothing should be found
)

// Groups returns the groups in the order of the report.
func Groups() []string { return []string{Recipes, Libraries, Missed, Planted, Mutants, Sound} }

// The searches that are compared.
const (
	Default = "default"
	Random  = "random"
)

// AnyBreak is the id of a mutant's one bug, which any broken promise shows. So does a hang, a panic or a freeze.
const AnyBreak = "any"

// A Key names one search.
type Key struct {
	Lock   string `json:"lock"`
	Search string `json:"search"`
	Seed   uint64 `json:"seed"`
}

// A Record is what one search found.
type Record struct {
	Key
	Group  string `json:"group"`
	Mutant string `json:"mutant,omitempty"`
	// Cases and Seconds are the length of the search, and Planned is the count of cases that it was given.
	Cases   int     `json:"cases"`
	Seconds float64 `json:"seconds"`
	Planned int     `json:"planned"`
	// Capped says that the benchmark cut the search short at Planned, so a longer run has more to learn.
	Capped bool  `json:"capped,omitempty"`
	Bugs   []Bug `json:"bugs"`
	// Unlisted has the broken promises whose causes are not among Bugs.
	Unlisted []Sighting `json:"unlisted,omitempty"`
	// Undecided tells of a hang, a panic or a freeze.
	Undecided string `json:"undecided,omitempty"`
	// Unchecked counts the cases in which the checker reached its limit.
	Unchecked int `json:"unchecked,omitempty"`
}

// A Bug is a known bug, and the first case that showed it.
type Bug struct {
	ID string `json:"id"`
	// Missed, if set, is the name under which the bug is also in the group Missed.
	Missed string `json:"missed,omitempty"`
	// SavedFaults is the count of faults in its saved schedule, if it has one.
	SavedFaults *int `json:"saved_faults,omitempty"`
	// Found is nil if the search did not find it.
	Found *Sighting `json:"found,omitempty"`
}

// A Sighting is the first case that showed a cause.
type Sighting struct {
	// Cause is the cause's id. A break with no cause has its property and faults instead.
	Cause   string  `json:"cause"`
	Case    int     `json:"case"`
	Seconds float64 `json:"seconds"`
	// Faults is how many fired, where 3 stands for any more too. It is nil if the case did not end.
	Faults *int `json:"faults,omitempty"`
}

// FoundAll reports whether the search has found each of its bugs.
func (r Record) FoundAll() bool {
	return !slices.ContainsFunc(r.Bugs, func(b Bug) bool { return b.Found == nil })
}

// file is the path of a lock's records.
func file(dir, lock string) string { return filepath.Join(dir, url.QueryEscape(lock)+".jsonl") }

// Append adds a record to its lock's file. It makes one write, so that processes can share a folder.
func Append(dir string, r Record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(file(dir, r.Lock), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Close())
}

// Find returns the last record of a search, or nil if there is none.
func Find(dir string, key Key) (*Record, error) {
	records, err := readFile(file(dir, key.Lock))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	i := slices.IndexFunc(records, func(r Record) bool { return r.Key == key })
	if i < 0 {
		return nil, nil
	}
	return &records[i], nil
}

// Read returns the last record of each search in a folder.
func Read(dir string) ([]Record, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []Record
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jsonl" {
			continue
		}
		records, err := readFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}

func readFile(path string) ([]Record, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var records []Record
	for line := range bytes.Lines(content) {
		var r Record
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		records = slices.DeleteFunc(records, func(earlier Record) bool { return earlier.Key == r.Key })
		records = append(records, r)
	}
	return records, nil
}
