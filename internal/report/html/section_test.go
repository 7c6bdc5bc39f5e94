package html

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/trace"
)

// readable is what a page says to a reader who runs no script.
func readable(page string) string {
	body := page[strings.Index(page, "<body>"):strings.Index(page, "<div hidden>")]
	words := strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " "))
	return html.UnescapeString(strings.Join(words, " "))
}

func TestTheCauseComesFirstAndNeedsNoScript(t *testing.T) {
	f := lateDelete(t, 3)[0]
	text := readable(render(t, f))
	for _, part := range []string{
		"stale-delete:release:DEL", "A release deleted a hold that was not its own", "The cause confirmed", f.Cause.Story,
		"A, in its release", "DEL lock", "lock.go:42", f.Cause.Evidence, f.Cause.Remedy,
		"2.000s A → redis · release delayed the cause DEL lock", "SET lock b2e4 NX PX 30000 → OK", "by A's DEL",
		"What the clients saw", f.Summary,
	} {
		_, rest, found := strings.Cut(text, part)
		require.True(t, found, "%q is not in what follows: %s", part, text)
		text = rest
	}
	assert.NotContains(t, text, adviceOn[checker.Lease].Remedy)
	f.Cause.Confirmed = false
	assert.Contains(t, readable(render(t, f)), "The cause likely")
}

func TestWithNoMechanismTheAdviceIsGeneral(t *testing.T) {
	f := lateDelete(t, 3)[0]
	for _, f.Cause = range []*cause.Cause{nil, {Story: "A guess."}} {
		text := readable(render(t, f))
		assert.Contains(t, text, adviceOn[checker.Lease].Remedy)
		assert.NotContains(t, text, "What the clients saw")
	}
	f.Cause.Remedy = "Set wait_timeout=20."
	assert.Contains(t, readable(render(t, f)), f.Cause.Remedy)
}

func TestOnlyTheCausesCallAndMessageAreMarked(t *testing.T) {
	f := lateDelete(t, 3)[0]
	f.Witness, f.Culprit = []int{1, 4}, 4
	blamed := func() (titles []string) {
		for _, m := range drawn(f) {
			if m.Cause {
				titles = append(titles, m.Title)
			}
		}
		return titles
	}
	assert.Equal(t, []string{"A never learned the outcome of its release", "A's DEL, delayed"}, blamed())
	f.Cause.Call = string(trace.Background)
	assert.Equal(t, []string{"A's DEL, delayed"}, blamed())
}

func TestTheOverviewLeadsToEachFinding(t *testing.T) {
	all := lateDelete(t, 3)
	all[1].Cause = all[0].Cause
	page := render(t, all[0], all[1], all[1])
	assert.Contains(t, readable(page), "blind-delete: 1 broken promise, 2 cases of damage "+
		"broken promise A release deleted a hold that was not its own stale-delete:release:DEL · breaks lease, token "+
		"damage Two clients believed at once that they held the lock exclusion:none")
	for _, anchor := range []string{"stale-delete:release:DEL", "exclusion:none", "exclusion:none-2"} {
		assert.Contains(t, page, `<a href="#`+anchor+`">`)
		assert.Contains(t, page, `<article id="`+anchor+`">`)
	}
	assert.Equal(t, page, render(t, all[0], all[1], all[1]))
}

func TestACommandIsWholeAndCarriesTheScheduleOnce(t *testing.T) {
	shown := show(lateDelete(t, 3)[0])
	shown.Command = "simrun replay - <<'EOF'\n" + strings.Repeat("# a line\n", maxBlock) + "EOF"
	page, err := HTML([]Shown{shown})
	require.NoError(t, err)
	assert.Contains(t, html.UnescapeString(string(page)), ">"+shown.Command+"<")
	assert.NotContains(t, string(page), `class="schedule"`)
	assert.Contains(t, render(t, shown.Finding), `class="schedule"`)

	shown.Command = strings.Repeat("x", MaxSize)
	_, err = HTML([]Shown{shown})
	assert.ErrorContains(t, err, "does not fit")
}

func TestVeryManyFindingsLoseTheirPicturesFirst(t *testing.T) {
	f := lateDelete(t, 3)[0]
	text := readable(render(t, slices.Repeat([]*search.Finding{f}, 400)...))
	assert.Equal(t, 400, strings.Count(text, f.Cause.Remedy))
	assert.Contains(t, text, "no room for this finding's pictures")

	f.Cause.Story = strings.Repeat("<", maxBlock)
	assert.Contains(t, readable(render(t, slices.Repeat([]*search.Finding{f}, 64)...)), "none more severe than these: 32.")
}

func TestAQuotedMessageIsSetAsCode(t *testing.T) {
	f := lateDelete(t, 3)[0]
	for story, want := range map[string]string{
		"A's `DEL <b>` was late.":    "<code>DEL &lt;b&gt;</code> was late.",
		"It sent `DELETE FROM `t``.": "It sent `DELETE FROM `t``.",
		"One ` alone.":               "One ` alone.",
	} {
		f.Cause.Story = story
		assert.Contains(t, render(t, f), want)
	}
}
