// Package docs_test holds the manual to the repository and to the checker.
package docs_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

var repository = os.DirFS("..")

const folders = "cmd|docs|examples|internal|protocols|scripts|sim|testdata/(?:seeds|ties|formats)"

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`) // a URL has a colon, and does not match
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	sourcePath  = regexp.MustCompile("`(?:\\./)?((?:" + folders + ")/[a-z][a-zA-Z0-9_./+-]*)`")
)

// pages returns the prose of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	prose := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/README.md"} {
		names, err := fs.Glob(repository, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, names, pattern)
		for _, name := range names {
			prose[name] = codeBlock.ReplaceAllString(read(t, name), "")
		}
	}
	return prose
}

func read(t *testing.T, name string) string {
	content, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return string(content)
}

// anchors returns the anchors that GitHub gives a page's headings.
func anchors(page string) []string {
	var all []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinked(t *testing.T) {
	all := pages(t)
	unlinked := maps.Clone(all)
	delete(unlinked, "README.md")
	for name, page := range all {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			file, anchor := match[1], match[2]
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
				delete(unlinked, target)
			}
			_, err := fs.Stat(repository, target)
			require.NoError(t, err, "a link in %s", name)
			if anchor != "" {
				assert.Contains(t, anchors(all[target]), anchor, "a link from %s to %s", name, target)
			}
		}
	}
	assert.Empty(t, slices.Sorted(maps.Keys(unlinked)))
}

func TestEveryFileThatAPageNamesExists(t *testing.T) {
	named := 0
	for name, page := range pages(t) {
		for _, match := range sourcePath.FindAllStringSubmatch(page, -1) {
			_, err := fs.Stat(repository, path.Clean(strings.TrimSuffix(match[1], "...")))
			require.NoError(t, err, "named in %s", name)
			named++
		}
	}
	assert.NotZero(t, named)
}

func TestTheWorkedHistoryGetsTheVerdictsOnItsPage(t *testing.T) {
	page := read(t, "docs/properties.md")
	lines := regexp.MustCompile(`(?m)^\{"client".*$`).FindAllString(page, -1)
	rows := regexp.MustCompile("(?m)^\\| 1 to (\\d) \\| `(\\w+)` \\| `(\\w+)` \\|").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		last, err := strconv.Atoi(row[1])
		require.NoError(t, err)
		h, err := history.Decode(strings.NewReader(strings.Join(lines[:last], "\n")), history.DecodeOptions{})
		require.NoError(t, err)
		result, err := checker.Check(t.Context(), h, checker.Options{})
		require.NoError(t, err)
		assert.Equal(t, row[2], string(result.Verdicts[checker.Exclusion]), row[0])
		assert.Equal(t, row[3], string(result.Verdicts[checker.Lease]), row[0])
	}
}
