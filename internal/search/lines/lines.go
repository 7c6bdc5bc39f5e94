// Package lines says which lines of a lock no case reached. It takes the lock to be the code
// that ran on the cases' nodes, and the functions that plainly belong with that code.
package lines

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/text"
)

// A Report is what some cases left unreached. Its text is the user's, and is not escaped.
type Report struct {
	// Files are those in which a case ran code. If there are none, nothing was measured.
	Files []string `json:"files"`
	// Branches are the unreached parts of functions that a case entered, and Functions those of
	// the lock's functions that none did. Each is in order of file, and then of line.
	Branches  []Range `json:"branches"`
	Functions []Range `json:"functions"`
}

// A Range is some lines that no case reached, with the text of the first.
type Range struct {
	File  string `json:"file"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	Text  string `json:"text"`
}

// A Home is where a test runs, by import paths. A file in its Module is named
// from the folder of its Package, and any other file by its import path.
type Home struct{ Module, Package string }

func (h Home) name(pkg, file string) string {
	if pkg == h.Package {
		return file
	}
	relative, err := filepath.Rel(h.Package, pkg)
	if err == nil && h.Module != "" && strings.HasPrefix(pkg+"/", h.Module+"/") {
		return path.Join(filepath.ToSlash(relative), file)
	}
	return path.Join(pkg, file)
}

// New returns the report of some profiles. The files that are about locks by name come first.
func New(profiles []counter.Profile, home Home) Report {
	var files []sourceFile
	for _, profile := range profiles {
		files = append(files, lockFiles(profile, home)...)
	}
	slices.SortFunc(files, func(a, b sourceFile) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.name, b.name)) })
	var report Report
	for _, file := range files {
		if file.entered {
			report.Files = append(report.Files, file.name)
		}
		report.Branches = append(report.Branches, merge(file.branches)...)
		report.Functions = append(report.Functions, file.functions...)
	}
	return report
}

// merge sorts the ranges of one file, and joins those that share a line.
func merge(ranges []Range) (merged []Range) {
	slices.SortStableFunc(ranges, func(a, b Range) int { return a.First - b.First })
	for _, r := range ranges {
		last := len(merged) - 1
		if last >= 0 && r.First <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// Place returns the range as file:line or file:first-last.
func (r Range) Place() string {
	if r.First == r.Last {
		return fmt.Sprintf("%s:%d", r.File, r.First)
	}
	return fmt.Sprintf("%s:%d-%d", r.File, r.First, r.Last)
}

// The most that String shows.
const (
	maxRanges = 20
	maxFiles  = 5
	maxText   = 72
)

// String returns the report for a terminal, clipped. It is empty if nothing was measured.
func (r Report) String() string {
	if len(r.Files) == 0 {
		return ""
	}
	unreached := slices.Concat(r.Branches, r.Functions)
	if len(unreached) == 0 {
		files := text.Safe(strings.Join(r.Files[:min(len(r.Files), maxFiles)], ", "))
		if len(r.Files) > maxFiles {
			files += fmt.Sprintf(" and %d more", len(r.Files)-maxFiles)
		}
		return "Every line of the lock ran, in " + files
	}
	shown, width := unreached[:min(len(unreached), maxRanges)], 0
	for _, lines := range shown {
		width = max(width, text.Columns(text.Safe(lines.Place())))
	}
	var out strings.Builder
	out.WriteString("No case reached these lines of the lock:")
	for _, lines := range shown {
		place := text.Safe(lines.Place())
		fmt.Fprintf(&out, "\n  %s%s  %s", place, strings.Repeat(" ", width-text.Columns(place)), text.Clip(lines.Text, maxText))
	}
	if len(unreached) > len(shown) {
		fmt.Fprintf(&out, "\n  and %d more", len(unreached)-len(shown))
	}
	return out.String()
}
