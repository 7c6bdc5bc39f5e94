// Package patch changes Go's runtime and standard library, so that a goroutine can be on a
// simulated node. It holds none of Go's source: only files to add, in _src, and edits that call them.
package patch

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed all:_src
var added embed.FS

// An edit replaces each match of a pattern in some of Go's files.
type edit struct {
	files       string // globs under GOROOT/src, with spaces between
	anchor      string // what the pattern looks for, in words
	pattern     string
	replacement string
	once        bool // it must match exactly once, and not just at all
}

// entry puts a statement first in a function, which is named as it is declared.
func entry(file, function, statement string) edit {
	pattern := `(?m)^func ` + regexp.QuoteMeta(function) + `\(.*? \{`
	return edit{file, "func " + function, pattern, "${0} " + statement + ";", true}
}

// after puts text after an anchor.
func after(file, anchor, text string) edit {
	return edit{file, anchor, regexp.QuoteMeta(anchor), "${0} " + text, true}
}

// every replaces an anchor wherever it is.
func every(files, anchor, text string) edit {
	return edit{files, anchor, regexp.QuoteMeta(anchor), text, false}
}

// Apply returns the contents of each file that the patch changes or adds, by its slash-separated path under GOROOT/src.
func Apply(goroot string) (map[string][]byte, error) {
	source, files := os.DirFS(filepath.Join(goroot, "src")), addedFiles()
	for _, e := range slices.Concat(edits...) {
		if err := e.apply(source, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// apply edits files, and adds to them from source any that it is the first to change.
func (e edit) apply(source fs.FS, files map[string][]byte) error {
	pattern, matches := regexp.MustCompile(e.pattern), 0
	for glob := range strings.FieldsSeq(e.files) {
		names, _ := fs.Glob(source, glob) // fails only for a malformed glob
		for _, name := range slices.DeleteFunc(names, isTest) {
			text, err := read(source, files, name)
			if err != nil {
				return err
			}
			found := len(pattern.FindAllIndex(text, -1))
			if found > 0 {
				files[name] = pattern.ReplaceAll(text, []byte(e.replacement))
			}
			matches += found
		}
	}
	ambiguous := e.once && matches > 1
	if matches == 0 || ambiguous {
		return fmt.Errorf("%s has %q %d times", e.files, e.anchor, matches)
	}
	return nil
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

func read(source fs.FS, files map[string][]byte, name string) ([]byte, error) {
	text, edited := files[name]
	if edited {
		return text, nil
	}
	return fs.ReadFile(source, name)
}

func addedFiles() map[string][]byte {
	files := map[string][]byte{}
	// Reading what is embedded does not fail.
	_ = fs.WalkDir(added, "_src", func(path string, d fs.DirEntry, _ error) error {
		if !d.IsDir() {
			files[strings.TrimPrefix(path, "_src/")], _ = added.ReadFile(path)
		}
		return nil
	})
	return files
}

// ID is a digest of the patch.
func ID() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%v %s", edits, addedFiles())))
}
