package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
)

func TestTheTableTellsEachKindOfBreakAndExplainsItsWord(t *testing.T) {
	finding := func(promised, accepted bool) *search.Finding {
		return &search.Finding{Finding: checker.Finding{Property: checker.Lease}, Promised: promised, Accepted: accepted}
	}
	brokenPromise := []search.Violation{{Property: checker.Lease, Promised: true}}
	for _, c := range []struct {
		want       string
		findings   []*search.Finding
		violations []search.Violation
		undecided  error
	}{
		{want: "pitfall", findings: []*search.Finding{finding(false, false)}},
		{want: "pitfall", violations: []search.Violation{{Property: checker.Lease}}},
		{want: "accepted", findings: []*search.Finding{finding(true, true), finding(false, false)}, violations: brokenPromise},
		{want: "BROKEN", findings: []*search.Finding{finding(true, true), finding(true, false)}, violations: brokenPromise},
		{want: "broken", violations: brokenPromise, undecided: errors.New("interrupted")},
	} {
		o := &outcome{Result: search.Result{Protocol: "p", Findings: c.findings, Undecided: c.undecided}}
		o.Tally.Verdicts = map[checker.Property]checker.Verdict{checker.Lease: checker.Broken}
		o.Tally.Violations = c.violations
		var out strings.Builder
		(&App{Stdout: &out}).printVerdicts([]*outcome{o})
		assert.Regexp(t, `(?m)^p +- +0 +unknown +`+c.want+` +unknown`, out.String())
		assert.Regexp(t, `\n\n  `+c.want+`: .+\n  unknown: .+\n$`, out.String(), "the legend has only the table's words")
	}
}
