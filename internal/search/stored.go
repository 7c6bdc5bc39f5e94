package search

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/trace"
)

// storedFinding is a Finding in a shard file. The seed and the history are in
// their own formats. The witness, the story and the standings are not stored: they are
// worked out again from the history.
type storedFinding struct {
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Faults   []schedule.Kind  `json:"faults"`
	Replays  Replays          `json:"replays"`
	Seed     string           `json:"seed"`
	History  string           `json:"history"`
	trace.Trace
	Log    []string                    `json:"log"`
	Hung   engine.Hangs                `json:"hung,omitempty"`
	Advice string                      `json:"advice,omitempty"`
	Cause  *cause.Cause                `json:"cause,omitempty"`
	Causes map[checker.Property]string `json:"causes,omitempty"`
	Also   []checker.Property          `json:"also,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (f *Finding) MarshalJSON() ([]byte, error) {
	var h bytes.Buffer
	if err := history.Encode(&h, f.History); err != nil {
		return nil, err
	}
	return json.Marshal(storedFinding{
		Property: f.Property, Promised: f.Promised, Faults: f.Faults, Replays: f.Replays,
		Seed: string(seedfile.Encode(f.Seed)), History: h.String(), Trace: f.Trace, Log: f.Log, Hung: f.Hung, Advice: f.Advice,
		Cause: f.Cause, Causes: f.causes, Also: f.Also,
	})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Finding) UnmarshalJSON(data []byte) (err error) {
	var stored storedFinding
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*f = Finding{Promised: stored.Promised, Faults: stored.Faults, Replays: stored.Replays, Trace: stored.Trace, Log: stored.Log}
	f.Property, f.Hung, f.Advice = stored.Property, stored.Hung, stored.Advice
	f.Cause, f.causes, f.Also = stored.Cause, stored.Causes, stored.Also
	for i := range f.Trace.Messages {
		m := &f.Trace.Messages[i]
		if m.Kind == "" { // it is from a version that did not decode
			m.Pair, m.Op = trace.None, trace.None
		}
	}
	f.Seed, err = seedfile.Decode(strings.NewReader(stored.Seed))
	if err != nil {
		return err
	}
	f.History, err = history.Decode(strings.NewReader(stored.History), history.DecodeOptions{})
	if err != nil {
		return err
	}
	f.explain()
	return nil
}
