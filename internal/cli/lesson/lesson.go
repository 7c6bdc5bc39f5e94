// Package lesson holds the lessons of simrun learn. A lesson is prose around
// real runs: the prose is in source/, and every verdict and story comes from the run.
// A program that runs lessons must import package protocols, which has their locks.
package lesson

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

//go:embed source/*.yaml
var source embed.FS

// A Lesson is a question and the runs that answer it. In its prose a blank line
// ends a paragraph, and a paragraph that is indented by four spaces is code.
type Lesson struct {
	Number int    `yaml:"-"`
	Name   string `yaml:"-"`

	Title    string
	Intro    string
	Question string
	Steps    []*Step
	// Try is left to the reader, and its Text is a question. Only the tests run it.
	Try *Step
}

// A Step is one run. It takes the schedule and the protocol of the step before, unless it sets its own.
type Step struct {
	Title string
	// Text comes before the run, and Moral after it.
	Text, Moral string
	Schedule    string
	Change      Change
	Protocol    string
	// Expect and Rejected are what the prose relies on: some verdicts, and the
	// client whose write the resource rejects. It rejects no other.
	Expect   map[checker.Property]checker.Verdict
	Rejected string
	// Tell is the broken property whose story to tell, if any.
	Tell checker.Property

	// Fresh says that the step starts from a schedule of its own.
	Fresh bool `yaml:"-"`
	// File is the name under which Schedule is left for the reader.
	File string `yaml:"-"`

	seed seedfile.File
	lock search.Protocol
}

// A Change replaces some text that a schedule has exactly once.
type Change struct{ From, To string }

// All returns the lessons in order.
func All() []*Lesson {
	files, _ := fs.Glob(source, "source/*.yaml") // the pattern is well formed
	lessons := make([]*Lesson, len(files))
	for i, file := range files {
		_, name, _ := strings.Cut(strings.TrimSuffix(path.Base(file), ".yaml"), "-")
		lessons[i] = &Lesson{Number: i + 1, Name: name}
		if err := lessons[i].load(file); err != nil {
			panic(fmt.Errorf("%s: %w", file, err)) // the files are built in, and tested
		}
	}
	return lessons
}

// Find returns the lesson with that number or name, or an error that names the nearest.
func Find(typed string) (*Lesson, error) {
	all := All()
	number, err := strconv.Atoi(strings.TrimSpace(typed))
	if err == nil {
		if number < 1 || number > len(all) {
			return nil, fmt.Errorf("there is no lesson %d: they run from 1 to %d", number, len(all))
		}
		return all[number-1], nil
	}
	var names []string
	for _, l := range all {
		if strings.EqualFold(typed, l.Slug()) {
			return l, nil
		}
		names = append(names, l.Name)
	}
	name, err := text.Find("lesson", typed, names)
	if err != nil {
		return nil, err
	}
	return all[slices.Index(names, name)], nil
}

// Slug is the stem of the names of the lesson's files, such as "03-fencing".
func (l *Lesson) Slug() string { return fmt.Sprintf("%02d-%s", l.Number, l.Name) }

// Servers names the servers that the lesson runs, in order of appearance.
func (l *Lesson) Servers() []string {
	var names []string
	for _, step := range l.Steps {
		for _, server := range step.lock.Servers {
			if !slices.Contains(names, server.Name()) {
				names = append(names, server.Name())
			}
		}
	}
	return names
}

// Needs says what must be installed.
func (l *Lesson) Needs() string {
	builtIn := func(name string) bool { return name == "etcd" || name == "sqlite" }
	return cmp.Or(strings.Join(slices.DeleteFunc(l.Servers(), builtIn), " and "), "only Go")
}

func (l *Lesson) load(file string) error {
	data, err := source.ReadFile(file)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(l); err != nil {
		return err
	}
	last, files := &Step{}, 0
	for i, step := range append(slices.Clone(l.Steps), l.Try) {
		if err := step.follow(last); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		// A new schedule gets a new file, except that of Try: the reader makes that change in the last file.
		step.File = last.File
		if step.Schedule != last.Schedule && step != l.Try {
			files++
			step.File = l.fileName(files)
		}
		last = step
	}
	return nil
}

// fileName is the name of the lesson's nth schedule, counted from 1.
func (l *Lesson) fileName(n int) string {
	if n == 1 {
		return "lesson-" + l.Slug() + ".yaml"
	}
	return fmt.Sprintf("lesson-%s-%d.yaml", l.Slug(), n)
}

// follow fills in what s takes from the step before it.
func (s *Step) follow(last *Step) (err error) {
	s.Fresh = s.Schedule != ""
	if !s.Fresh {
		s.Schedule = last.Schedule
		s.Protocol = cmp.Or(s.Protocol, last.Protocol)
	}
	if s.Change != (Change{}) {
		n := strings.Count(s.Schedule, s.Change.From)
		if n != 1 {
			return fmt.Errorf("the schedule has %q %d times", s.Change.From, n)
		}
		s.Schedule = strings.Replace(s.Schedule, s.Change.From, s.Change.To, 1)
	}
	s.seed, err = seedfile.Decode(strings.NewReader(s.Schedule))
	if err != nil {
		return err
	}
	s.Protocol = cmp.Or(s.Protocol, s.seed.Protocol)
	r, err := recipe.Find(s.Protocol)
	if err == nil {
		s.lock = recipe.Lower(r.Protocol)
	}
	return err
}

// Replay returns the arguments with which simrun runs the step again, given the path of its File.
func (s *Step) Replay(file string) []string {
	if s.Protocol == s.seed.Protocol {
		return []string{"replay", file}
	}
	return []string{"replay", file, "--protocol", s.Protocol}
}
