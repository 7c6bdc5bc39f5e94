package html

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/trace"
)

// A subject is a finding, with all that is worked out for it once, whatever room the page has.
type subject struct {
	Shown
	// anchor is the fragment that leads to it.
	anchor string
	source *source
	// cause is nil unless the trace showed a mechanism.
	cause     *cause.Cause
	blame     blame
	assumed   []string
	porcupine func() porcupineView
}

// A blame is the indices of what a finding points at. Each is in range, which a shard file does not ensure.
type blame struct {
	// op and message are what is marked as the cause, or None.
	op, message int
	// messages and changes are the few that matter.
	messages, changes []int
}

func newSubjects(findings []Shown) (subjects []*subject) {
	anchors := map[string]bool{}
	for _, shown := range findings {
		s := &subject{Shown: shown, assumed: explain.Assumptions(shown.History)}
		if s.HasCause() {
			s.cause = s.Cause
		}
		s.blame = s.findBlame()
		s.anchor = freshAnchor(s.id(), anchors)
		s.porcupine = sync.OnceValue(func() porcupineView { return newPorcupineView(s.Finding) })
		earlier := slices.IndexFunc(subjects, s.sameCase)
		if earlier >= 0 {
			s.source = subjects[earlier].source
		} else {
			s.source = newSource(&s.Trace, s.History.Ops)
		}
		s.source.attendTo(s)
		subjects = append(subjects, s)
	}
	return subjects
}

// wasRun reports whether the finding is of a case, and not of a history that was only checked.
func (s *subject) wasRun() bool { return s.Seed.Digest != "" }

func (s *subject) id() string {
	if !s.wasRun() {
		return string(s.Property)
	}
	return s.ID()
}

// sameCase reports whether two findings have one trace. The digest alone does
// not say so, since one of them may come from a file that kept less of it.
func (s *subject) sameCase(other *subject) bool {
	a, b := &s.Trace, &other.Trace
	sameSize := len(a.Messages) == len(b.Messages) && len(a.Changes) == len(b.Changes) && len(a.Lanes) == len(b.Lanes)
	return s.wasRun() && s.Seed.Digest == other.Seed.Digest && sameSize && len(s.History.Ops) == len(other.History.Ops)
}

func (s *subject) findBlame() blame {
	c := s.cause
	if c == nil {
		return blame{op: s.Culprit, message: trace.None}
	}
	b := blame{
		op: timeline.None, message: trace.None,
		messages: inRange(c.Messages, s.Trace.Messages), changes: inRange(c.Changes, s.Trace.Changes),
	}
	// The call that started a background goroutine did not send the goroutine's requests.
	if isIndex(c.Op, s.History.Ops) && c.Call != string(trace.Background) {
		b.op = c.Op
	}
	if isIndex(c.Index, s.Trace.Messages) {
		b.message = c.Index
		b.messages = append(b.messages, c.Index)
	}
	return b
}

func isIndex[T any](i int, list []T) bool { return 0 <= i && i < len(list) }

// inRange returns those of indices that list has, or the two ends of them if they are very many.
func inRange[T any](indices []int, list []T) []int {
	return ends(slices.DeleteFunc(slices.Clone(indices), func(i int) bool { return !isIndex(i, list) }), maxSteps/2)
}

// ends returns the first n and the last n of list.
func ends(list []int, n int) []int {
	if len(list) <= 2*n {
		return list
	}
	return slices.Concat(list[:n], list[len(list)-n:])
}

var unsafeInAnchor = regexp.MustCompile(`[^\w:+.-]+`)

// freshAnchor makes a fragment of an id, and adds it to those that are taken.
// It has a colon, which the page's own elements' ids lack.
func freshAnchor(id string, taken map[string]bool) string {
	base := fmt.Sprintf("%.120s", unsafeInAnchor.ReplaceAllString(id, "-"))
	if !strings.Contains(base, ":") {
		base = "finding:" + base
	}
	anchor := base
	for n := 2; taken[anchor]; n++ {
		anchor = fmt.Sprint(base, "-", n)
	}
	taken[anchor] = true
	return anchor
}
