package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
)

// outcomeWith returns an outcome with one verdict on every property, each inside its promise at least once.
func outcomeWith(name string, verdict checker.Verdict) *outcome {
	o := &outcome{Result: search.Result{Protocol: name}}
	o.Server = "zookeeper 3.8.0"
	o.Tally.Verdicts, o.Tally.Kept = map[checker.Property]checker.Verdict{}, map[checker.Property]int{}
	for _, property := range checker.Properties() {
		o.Tally.Verdicts[property], o.Tally.Kept[property] = verdict, 1
	}
	return o
}

func overviewOf(outcomes ...*outcome) string {
	var out strings.Builder
	(&App{Stdout: &out}).printOverview(outcomes)
	return out.String()
}

func TestTheOverviewTellsBugsFromDamageAndPitfalls(t *testing.T) {
	sound, flawed, doubted := outcomeWith("sound", checker.OK), outcomeWith("flawed", checker.OK), outcomeWith("doubted", checker.OK)
	sound.Tally.Verdicts[checker.Exclusion] = checker.Broken
	sound.Tally.Violations = []search.Violation{{Property: checker.Exclusion}}
	flawed.Tally.Verdicts[checker.Lease], flawed.Tally.Verdicts[checker.Data] = checker.Broken, checker.Broken
	flawed.Tally.Violations = []search.Violation{{Property: checker.Data, Damage: true}}
	flawed.Unexplained = []search.Violation{{Property: checker.Lease, Promised: true}}
	doubted.Undecided = errors.New("interrupted")

	out := overviewOf(sound, flawed, doubted)
	assert.Regexp(t, `^protocol +server +cases +promises +damage +pitfalls\n`, out)
	assert.Regexp(t, `\nsound .* \d+ kept +- +exclusion\n`, out)
	assert.Regexp(t, `\nflawed .* BROKEN: lease +data +-\n`, out)
	assert.Regexp(t, `\ndoubted .* undecided +- +-\n`, out)
}

func TestTheOverviewFitsATerminalAndLosesNoName(t *testing.T) {
	out := overviewOf(outcomeWith("sqlite-client-clock", checker.Broken), outcomeWith("p", checker.NotApplicable))
	assert.LessOrEqual(t, lipgloss.Width(out), 100, out)
	for _, property := range checker.Properties() {
		assert.Equal(t, 2, strings.Count(out, string(property)), out)
	}
}
