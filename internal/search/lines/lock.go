package lines

import (
	"strings"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/engine/lockname"
)

// A sourceFile is a file that has a part of the lock.
type sourceFile struct {
	name string
	// entered says that a case entered one of its functions, and aboutLocks that such a one is about locks by name.
	entered, aboutLocks bool
	branches, functions []Range
}

func (f sourceFile) lines(span counter.Span) Range {
	return Range{f.name, span.First, span.Last, span.Text}
}

func (f sourceFile) rank() int {
	if f.aboutLocks {
		return 0
	}
	return 1
}

// A family is the methods of one type, or else the declared functions and methods of one file.
type family struct{ receiver, file string }

// A share counts the declarations of a type or a file, and those that a case entered.
type share struct{ entered, all int }

// A survey is a package's profile, with what its functions add up to.
type survey struct {
	counter.Profile
	shares map[family]share
	// touched says, by index, that a function or a literal inside it was entered.
	touched []bool
}

func newSurvey(profile counter.Profile) survey {
	s := survey{profile, map[family]share{}, make([]bool, len(profile.Functions))}
	for i, function := range s.Functions {
		entered := s.entered(function)
		for j := i; entered && j != counter.NoParent; j = s.Functions[j].Parent {
			s.touched[j] = true
		}
		if function.Name != "" {
			s.add(family{file: function.File}, entered)
		}
		if function.Receiver != "" {
			s.add(family{receiver: function.Receiver}, entered)
		}
	}
	return s
}

func (s survey) add(f family, entered bool) {
	sum := s.shares[f]
	sum.all++
	if entered {
		sum.entered++
	}
	s.shares[f] = sum
}

func (s survey) entered(function counter.Function) bool {
	for _, block := range function.Blocks {
		if s.Ran[block.Counter] {
			return true
		}
	}
	return false
}

// belongs reports whether a function that no case entered is plainly part of the lock. A literal is if the
// function around it ran. A method is if its type is the lock's, and a plain function if its file is, and holds no tests.
func (s survey) belongs(function counter.Function) bool {
	switch {
	case function.Name == "":
		return function.Parent != counter.NoParent && s.entered(s.Functions[function.Parent])
	case function.Receiver != "":
		return isLocks(function.Receiver, s.shares[family{receiver: function.Receiver}])
	case function.Name == "init", function.Name == "main", strings.HasSuffix(function.File, "_test.go"):
		return false
	}
	return isLocks(function.File, s.shares[family{file: function.File}])
}

// isLocks reports whether a type or a file is the lock's: cases entered half of its
// functions, or they entered one and it is about locks by name.
func isLocks(name string, functions share) bool {
	plainly := 2*functions.entered >= functions.all || lockname.Pattern.MatchString(name)
	return functions.entered > 0 && plainly
}

// note adds to a file what no case reached of the function at an index, if that function is the lock's.
func (s survey) note(file *sourceFile, index int) {
	function := s.Functions[index]
	missed := !s.touched[index] && s.belongs(function)
	switch {
	case missed && function.Name != "":
		file.functions = append(file.functions, file.lines(function.Span))
	case missed, s.entered(function): // the line on which a literal begins has run
		for _, block := range function.Blocks {
			if !s.Ran[block.Counter] {
				file.branches = append(file.branches, file.lines(block.Span))
			}
		}
	}
}

// lockFiles returns the files of a package that have a part of the lock, in no order.
func lockFiles(profile counter.Profile, home Home) (files []sourceFile) {
	s, byName := newSurvey(profile), map[string]sourceFile{}
	for i, function := range s.Functions {
		file := byName[function.File]
		file.name = home.name(s.Package, function.File)
		if s.entered(function) {
			file.entered = true
			file.aboutLocks = file.aboutLocks || lockname.Pattern.MatchString(function.File+" "+function.Receiver+" "+function.Name)
		}
		s.note(&file, i)
		byName[function.File] = file
	}
	for _, file := range byName {
		if file.entered || len(file.branches)+len(file.functions) > 0 {
			files = append(files, file)
		}
	}
	return files
}
