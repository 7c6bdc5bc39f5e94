package lines_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/search/lines"
)

var home = lines.Home{Module: "example.com/shop", Package: "example.com/shop/orders"}

// profile adds counters to one file. A block has run if its first line ends in "// ran".
func profile(t *testing.T, pkg, name, body string) counter.Profile {
	source := []byte("package p" + body)
	instrumenter := counter.Instrumenter{Package: pkg}
	_, err := instrumenter.File(counter.Source{Path: name, Name: name, Text: source, Original: source})
	require.NoError(t, err)
	table, err := strconv.Unquote(regexp.MustCompile(`"\{.*\}"`).FindString(string(instrumenter.Declarations())))
	require.NoError(t, err)
	p := counter.Profile{Ran: make([]bool, len(source))}
	require.NoError(t, json.Unmarshal([]byte(table), &p.Table))
	for _, function := range p.Functions {
		for _, block := range function.Blocks {
			p.Ran[block.Counter] = strings.HasSuffix(block.Text, "// ran")
		}
	}
	return p
}

func places(profiles ...counter.Profile) (all []string) {
	report := lines.New(profiles, home)
	for _, r := range append(report.Branches, report.Functions...) {
		all = append(all, r.Place())
	}
	return all
}

func TestAnUnreachedBranchIsOneRangeWithAllThatIsInsideIt(t *testing.T) {
	assert.Equal(t, []string{"a.go:4-7", "a.go:10"}, places(profile(t, home.Package, "a.go", `
func f() {
	if a { // ran
		if b {
			g()
		}
		go func() { g() }()
	}
	defer func() { // ran
		g()
	}()
}`)))
}

func TestAFunctionThatNeverRanIsListedOnlyIfItIsPlainlyTheLocks(t *testing.T) {
	const methods = `
func (T) a() { g() } // ran
func (T) b() { g() }
func (T) c() { g() }
func (Other) d() { g() }`
	const functions = `
func a() { g() } // ran
func b() { g() }
func init() { g() }`
	for why, row := range map[string]struct {
		file, body string
		want       []string
	}{
		"a type that mostly did not run": {"a.go", methods, nil},
		"a type that half ran":           {"a.go", strings.Replace(methods, "(T) c", "(Other) c", 1), []string{"a.go:3"}},
		"a type about locks":             {"a.go", strings.ReplaceAll(methods, "(T)", "(m *Mutex[K])"), []string{"a.go:3", "a.go:4"}},
		"a file that mostly did not run": {"a.go", functions, nil},
		"a file about locks":             {"lock.go", functions, []string{"lock.go:3"}},
		"a file of tests":                {"lock_test.go", functions, nil},
		"a file in which nothing ran":    {"lock.go", "\nfunc a() { g() }", nil},
		"a function whose literal ran":   {"lock.go", "\nfunc a() { g() } // ran\nfunc b() {\nf = func() {\ng() // ran\n}}", nil},
	} {
		assert.Equal(t, row.want, places(profile(t, home.Package, row.file, row.body)), why)
	}
}

func TestFilesAreNamedFromTheTestAndTheLocksComeFirst(t *testing.T) {
	const body = "\nfunc f() { g() } // ran"
	report := lines.New([]counter.Profile{
		profile(t, "example.com/shop/log", "log.go", body),
		profile(t, home.Package, "lock.go", body),
		profile(t, "example.com/shopping", "mutex.go", body),
	}, home)
	assert.Equal(t, "Every line of the lock ran, in example.com/shopping/mutex.go, lock.go, ../log/log.go", report.String())
}

func TestNothingIsClaimedWhereNothingRan(t *testing.T) {
	assert.Empty(t, lines.New([]counter.Profile{profile(t, home.Package, "lock.go", "\nfunc f() { g() }")}, home).String())
}

func TestALongListIsClippedAndItsTextIsSafe(t *testing.T) {
	body := "\nfunc (Mutex) a() { g() } // ran" + strings.Repeat("\nfunc (Mutex) b() { g(`\x1b[2J`) }", 23)
	shown := lines.New([]counter.Profile{profile(t, home.Package, "a.go", body)}, home).String()
	assert.Contains(t, shown, "\n  a.go:3   func (Mutex) b() { g(`\ufffd[2J`) }\n")
	assert.Regexp(t, `a.go:22 .*\n  and 3 more$`, shown)
}
