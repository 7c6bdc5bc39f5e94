package html

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/trace"
)

// An event is one row of a sequence diagram.
type event struct {
	// Shape picks how it is drawn. A message is an "arrow", or "lost", or if it was delayed a "departure"
	// and later an "arrival". The others are "change", "role", "fault", "healed", and "gap" for messages that are left out.
	Shape string
	At    time.Duration
	// From and To are parties, or trace.None. Only a message has both.
	From, To int
	// Who says whom it concerns. Text is the message or what happened, and Answer the message's answer if it is shown here.
	Who, Text, Answer string
	// Tags say in a word each what is unusual about it, and Note says more.
	Tags []string
	Note string
	// Origin is for its details: a message's connection and source, or a change's entry. It may have several lines.
	Origin string
	// Took is how long a message that arrived was on its way.
	Took time.Duration
	// Group is the noun by which a fold counts it, and Count how many it counts for.
	Group string
	Count int
	// Routine events stay folded when those around them are opened.
	Routine bool

	// until is the arrival of a departure, or the end of a fault.
	until *event
	// index is its place in time order.
	index int
}

// events are packed for the page, since they are many and repeat their words.
type events []*event

// MarshalJSON writes each event as an array, in which a string is an index into one list of words.
// assets/events.js unpacks them.
func (list events) MarshalJSON() ([]byte, error) {
	words, numbers := []string{}, map[string]int64{}
	word := func(s string) int64 {
		n, known := numbers[s]
		if !known {
			n = int64(len(words))
			numbers[s], words = n, append(words, s)
		}
		return n
	}
	rows := make([][]int64, len(list))
	for n, e := range list {
		until, routine := trace.None, 0
		if e.until != nil {
			until = e.until.index
		}
		if e.Routine {
			routine = 1
		}
		rows[n] = []int64{
			word(e.Shape), int64(e.At), int64(e.From), int64(e.To), word(e.Who), word(e.Text), word(e.Answer),
			word(strings.Join(e.Tags, ",")), word(e.Note), word(e.Origin), int64(e.Took),
			word(e.Group), int64(max(e.Count, 1)), int64(routine), int64(until),
		}
	}
	return json.Marshal(map[string]any{"words": words, "rows": rows})
}
