package html

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

func decode(t testing.TB, text string) history.History {
	h, err := history.Decode(strings.NewReader(text), history.DecodeOptions{})
	require.NoError(t, err)
	return h
}

func sample(t testing.TB, name string) history.History {
	text, err := os.ReadFile("../../../testdata/histories/" + name + ".jsonl")
	require.NoError(t, err)
	return decode(t, string(text))
}

func findings(t testing.TB, h history.History) map[checker.Property]*search.Finding {
	result, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	all := map[checker.Property]*search.Finding{}
	for _, f := range result.Findings {
		all[f.Property] = &search.Finding{Finding: f, History: h}
	}
	return all
}

func show(f *search.Finding) Shown {
	return Shown{f, timeline.New(f.History, f.Lock), "simrun check history.jsonl"}
}

func render(t testing.TB, findings ...*search.Finding) string {
	var shown []Shown
	for _, f := range findings {
		shown = append(shown, show(f))
	}
	page, err := HTML(shown)
	require.NoError(t, err)
	require.Less(t, len(page), MaxSize)
	return string(page)
}

func pictures(f *search.Finding) (drawing, *excerpt) {
	data := newPage(newSubjects([]Shown{show(f)}), ampleRoom(1)).Data
	return data.Drawings[0], data.Traces[0]
}

func marksOf(d drawing) (marks []*mark) {
	for _, l := range d.Lanes {
		marks = append(marks, slices.Concat(l.Tracks...)...)
	}
	return marks
}

func drawn(f *search.Finding) []*mark {
	d, _ := pictures(f)
	return marksOf(d)
}

func titles(marks []*mark, kind string) (titles []string) {
	for _, m := range marks {
		if m.Kind == kind {
			titles = append(titles, m.Title)
		}
	}
	return titles
}

func TestEverySampleFailureIsDrawnInFull(t *testing.T) {
	files, err := filepath.Glob("../../../testdata/histories/*.jsonl")
	require.NoError(t, err)
	seen := map[checker.Property]bool{}
	for _, file := range files {
		for property, f := range findings(t, sample(t, strings.TrimSuffix(filepath.Base(file), ".jsonl"))) {
			seen[property] = true
			about := fmt.Sprint(file, " ", property)
			marks := drawn(f)
			numbered := slices.DeleteFunc(marks, func(m *mark) bool { return m.Step == 0 })
			var ops []int
			for _, m := range numbered {
				ops = append(ops, m.Op)
				assert.Equal(t, m.Op == f.Culprit, m.Cause, about)
			}
			assert.ElementsMatch(t, f.Witness, ops, about)
			if modelOf(f.Finding) != nil {
				assert.NotEmpty(t, newPorcupineView(f).Page, about)
			}
			first := render(t, f)
			assert.Equal(t, first, render(t, f), about)
		}
	}
	assert.Len(t, seen, len(checker.Properties()))
}

func TestALostUpdateAndARejectedWriteAreMarked(t *testing.T) {
	marks := drawn(findings(t, sample(t, "pause-loses-update"))[checker.Data])
	assert.Equal(t, []string{"lost update: A overwrites B"}, titles(marks, "lost"))
	assert.Equal(t, []string{"A and B both believe they hold the lock"}, titles(marks, "overlap"))
	assert.Equal(t, []string{"A still believes that it holds the lock, but its lease is over"}, titles(marks, "stale"))

	fenced := findings(t, sample(t, "pause-fenced"))[checker.Exclusion]
	marks = drawn(fenced)
	assert.Empty(t, titles(marks, "lost"))
	assert.Len(t, titles(marks, "rejected"), 2, "at the client and at the resource")
	assert.Contains(t, render(t, fenced), "it rejected A&#39;s write")
}

func TestOnlyARunSpeaksOfPromisesAndSchedules(t *testing.T) {
	f := findings(t, sample(t, "pause-loses-update"))[checker.Data]
	assert.NotRegexp(t, `class="(standing|schedule|caveat|id)"`, render(t, f))

	const seed = "version: 1\nfaults:\n  - {kind: pause, client: A, for: 45s}\ndigest: 12d693b91d7c7ed8\n"
	var err error
	f.Seed, err = seedfile.Decode(strings.NewReader(seed))
	require.NoError(t, err)
	f.Faults, f.Replays = []schedule.Kind{schedule.Pause}, search.Replays{Tried: 3}
	assert.Regexp(t, `(?s)>pitfall<.*does not replay.*kind: pause`, render(t, f))
	assert.NotContains(t, render(t, f), "not a bug", "another case of the run may show one")
	f.FollowsFrom = []checker.Property{checker.Lease}
	f.Standings.Of = map[checker.Property]search.Standing{checker.Lease: search.Broken, checker.Data: search.Damage}
	assert.Regexp(t, `(?s)>damage<.*broke the promise of lease.*>promises BROKEN</th>\s*<td>lease<`, render(t, f))
	f.Promised = true
	assert.Contains(t, render(t, f), "promises data under pause, so this is a bug")
}

func TestAHangIsShownAsText(t *testing.T) {
	f := findings(t, sample(t, "pause-loses-update"))[checker.Data]
	assert.NotContains(t, render(t, f), `class="hung"`)
	f.Hung = engine.Hangs{{Client: "A", Call: "Release", ErrorCall: "Renew", Error: "<b>\x1b", Stack: "lock.Unlock\n    lock.go:7\n"}}
	assert.Regexp(t, `(?s)class="hung".*Release never returned.*from Renew: &lt;b&gt;\x{fffd}.*lock.go:7`, render(t, f))
}

func TestAJepsenLogWithNoTimesSaysSo(t *testing.T) {
	var log string
	for _, process := range []int{0, 1} {
		log += fmt.Sprintf("{:process %d :type :invoke :f :acquire}\n{:process %d :type :ok :f :acquire}\n", process, process)
	}
	const note = "only their order means anything"
	assert.Contains(t, render(t, findings(t, decode(t, log))[checker.Exclusion]), note)
	assert.NotContains(t, render(t, findings(t, sample(t, "pause-fenced"))[checker.Exclusion]), note)
}

// turns is a history in which clients take turns, and the holder in the middle
// makes its write only after the next gap turns.
func turns(count, clients, gap int, padding string) (h history.History) {
	late := count / 2
	for n := range count {
		at := time.Duration(n) * time.Second
		op := history.Op{Client: fmt.Sprint(n%clients, padding), Grant: fmt.Sprint(n), Outcome: history.OK, Error: padding}
		if n == late {
			op.Client = "late" + padding
		}
		for _, kind := range []history.Kind{history.Acquire, history.Read, history.Write, history.Release} {
			op.Kind, op.TTL, op.Value, op.Text = kind, 0, 0, ""
			switch kind {
			case history.Acquire:
				op.TTL = time.Second / 2
			case history.Read:
				op.Value = int64(n)
				switch n {
				case late + 1: // the late write has yet to land
					op.Value = int64(late)
				case late + gap + 1: // it has just landed
					op.Value = int64(late + 1)
				}
			case history.Write:
				op.Value, op.Text = int64(n+1), padding
				if n == late {
					at += time.Duration(gap)*time.Second + time.Second/2
				}
			}
			at += 2 * time.Millisecond
			op.Call, op.Return = at, at+time.Millisecond
			h.Ops = append(h.Ops, op)
		}
	}
	return h
}

func TestALongHistoryOpensOnItsWitness(t *testing.T) {
	for name, h := range map[string]history.History{
		"a short story": turns(5000, 3, 1, ""),
		"a long story":  turns(5000, 500, 2000, ""),
		"hostile text":  turns(300, 10, 1, strings.Repeat("<", 300)),
	} {
		all := findings(t, h)
		require.Contains(t, all, checker.Data, name)
		for _, property := range []checker.Property{checker.Exclusion, checker.Data} {
			f := all[property]
			page := render(t, f)
			assert.Contains(t, page, fmt.Sprintf("nearest to the failure, of %d.", len(h.Ops)), name)
			assert.Contains(t, page, "fail the model on their own", name)
			assert.Contains(t, page, fmt.Sprintf(`"step":%d`, len(f.Witness)), name)
		}
	}
}

func TestALongHistoryWithNoGrantsOnItsAccessesHasAView(t *testing.T) {
	h := turns(500, 3, 1, "")
	for i := range h.Ops {
		if holds.IsAccess(&h.Ops[i]) {
			h.Ops[i].Grant = ""
		}
	}
	page := render(t, findings(t, h)[checker.Data])
	assert.Contains(t, page, "fail the model on their own")
	assert.Contains(t, page, "builds on its client&#39;s last read (500 of 500 writes).")
}

func TestAReportStatesWhatWasAssumed(t *testing.T) {
	f := findings(t, sample(t, "session-ends"))[checker.Exclusion]
	f.History.Assumed = []string{"A <b> stays text."}
	assert.Regexp(t, `(?s)class="assumed".*<li>A &lt;b&gt; stays text.</li><li>A hold that claims no lease has no end`, render(t, f))
}

func TestAGapInTheWindowIsMarked(t *testing.T) {
	marks := drawn(findings(t, turns(5000, 3, 2000, ""))[checker.Exclusion])
	assert.NotEmpty(t, titles(marks, "gap"))
}

func BenchmarkReport(b *testing.B) {
	for _, count := range []int{4, 250_000} {
		b.Run(fmt.Sprint(4*count, "ops"), func(b *testing.B) {
			f := findings(b, turns(count, 3, 1, ""))[checker.Data]
			size := 0
			for b.Loop() {
				size = len(render(b, f))
			}
			b.ReportMetric(float64(size), "page-bytes")
		})
	}
}

func BenchmarkTrace(b *testing.B) {
	all := lateDelete(b, 50_000)
	size := 0
	for b.Loop() {
		size = len(render(b, all...))
	}
	b.ReportMetric(float64(size), "page-bytes")
}
