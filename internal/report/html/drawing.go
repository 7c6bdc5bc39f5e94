package html

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

// A drawing is what the page's script draws of one finding. Its times are nanoseconds
// after Origin, which keeps them exact as JavaScript numbers.
type drawing struct {
	Origin float64          `json:"origin"` // in seconds
	Focus  [2]time.Duration `json:"focus"`
	Lanes  []*lane          `json:"lanes"`
	Steps  []step           `json:"steps"`

	// Trace is the index of its case's excerpt, which the rest of these refer to.
	Trace int `json:"trace"`
	// Messages has the traffic of each call, by the call's index. Timed says that it is told by time alone.
	Messages map[int]traffic `json:"messages"`
	Timed    bool            `json:"timed"`
	// Opening has the events that the sequence diagram opens on, and Blamed those that are the cause.
	Opening []int `json:"opening"`
	Blamed  []int `json:"blamed"`
	// Changes has the changes that matter to the cause.
	Changes []int `json:"changes"`

	// Omitted says what the pictures leave out, and Fence what a fence turned away. Either may be empty.
	Omitted, Fence string `json:"-"`
}

var legend = [][2]string{
	{"wait", timeline.KeyWait},
	{"belief", timeline.KeyBelief},
	{"stale", timeline.KeyStale},
	{"lease", timeline.KeyLease},
	{"lapsed", "lease over on arrival"},
	{"entry", "on the server"},
	{"queued", "in the server's queue"},
	{"changed", "changed"},
	{"removed", "removed"},
	{"down", "down"},
	{"message", "the message to blame"},
	{"fault", timeline.KeyFault},
	{"read", "read"},
	{"write", "write"},
	{"rejected", "rejected"},
	{"lost", timeline.KeyLoss},
	{"call", "other call"},
	{"expire", timeline.Expired.Label()},
}

type lane struct {
	Name string `json:"name"`
	Note string `json:"note"`
	// Tracks are drawn one below the other. Each takes as many rows as it needs.
	Tracks [][]*mark `json:"tracks"`
	// State is the index of the excerpt's tracks that follow those, if it is a server's lane.
	State *int `json:"state,omitempty"`
}

// A mark is one thing in a lane. Its Kind picks its shape.
type mark struct {
	Kind string        `json:"kind"`
	From time.Duration `json:"from"`
	// To is nil if the mark has no end.
	To *time.Duration `json:"to"`
	// Labels run from the fullest to the shortest. The first that fits is drawn.
	Labels  []string `json:"labels"`
	Title   string   `json:"title"`
	Details []string `json:"details"`
	// Op is the operation that it shows, or timeline.None. Step is its place in the
	// witness, from 1, and is set on one mark for each operation.
	Op    int  `json:"op"`
	Step  int  `json:"step,omitempty"`
	Cause bool `json:"cause,omitempty"`
	// Minor marks belong to a client that the story does not need.
	Minor bool `json:"minor,omitempty"`
	// Changes has those of the changes that it shows which matter to some cause.
	Changes []int `json:"changes,omitempty"`
}

// A step is one operation of the story, in words.
type step struct {
	Number int    `json:"number"`
	When   string `json:"-"`
	What   string `json:"what"`
	Cause  bool   `json:"cause"`
	// At places it among the excerpt's events. It is nil for a fault, which is one of them already.
	At *time.Duration `json:"at"`
}

// newMark returns a mark that spans s, and stands for no operation. It drops the labels that are empty or repeat.
func newMark(kind string, s timeline.Span, title string, labels ...string) *mark {
	labels = slices.Compact(slices.DeleteFunc(labels, func(label string) bool { return label == "" }))
	m := &mark{Kind: kind, From: s.From, Labels: labels, Title: title, Op: timeline.None, Details: []string{during(s)}}
	if s.To != history.Never {
		m.To = new(s.To)
	}
	return m
}

// withMarks drops the tracks that are empty.
func withMarks(tracks [][]*mark) [][]*mark {
	return slices.DeleteFunc(tracks, func(t []*mark) bool { return len(t) == 0 })
}
