package search

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/trace"
)

// storedFinding is a Finding in a campaign's file. The seed and the history are
// in their own formats, which keep opening, and the story is told afresh.
type storedFinding struct {
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Faults   []schedule.Kind  `json:"faults"`
	Replays  Replays          `json:"replays"`
	Seed     string           `json:"seed"`
	History  string           `json:"history"`
	Wire     []trace.Message  `json:"wire"`
	Log      []string         `json:"log"`
}

// MarshalJSON implements json.Marshaler.
func (f *Finding) MarshalJSON() ([]byte, error) {
	var h bytes.Buffer
	if err := history.Encode(&h, f.History); err != nil {
		return nil, err
	}
	return json.Marshal(storedFinding{f.Property, f.Promised, f.Faults, f.Replays, string(seedfile.Encode(f.Seed)), h.String(), f.Wire, f.Log})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Finding) UnmarshalJSON(data []byte) (err error) {
	var stored storedFinding
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*f = Finding{Promised: stored.Promised, Faults: stored.Faults, Replays: stored.Replays, Wire: stored.Wire, Log: stored.Log}
	f.Property = stored.Property
	if f.Seed, err = seedfile.Decode(strings.NewReader(stored.Seed)); err != nil {
		return err
	}
	if f.History, err = history.Decode(strings.NewReader(stored.History), history.DecodeOptions{}); err != nil {
		return err
	}
	f.explain()
	return nil
}
