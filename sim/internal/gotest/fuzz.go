package gotest

import (
	"crypto/sha512"
	"testing"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// inputBits is more coin tosses than any schedule takes.
const inputBits = 2048

// Fuzz runs the schedule that each input encodes. The empty input stands for the
// plain first case and the saved schedules.
func (x *Test) Fuzz(f *testing.F) {
	x.fuzzKeeper = x.keeper()
	f.Add([]byte{})
	if scheduleIsGiven() {
		f.Fuzz(func(t *testing.T, input []byte) {
			if len(input) == 0 { // any other is from the target's corpus
				x.ReplaySaved(t)
			}
		})
		return
	}
	for i := range byte(8) {
		input := sha512.Sum512([]byte{i})
		f.Add(input[:])
	}
	space, inapplicable := search.Space(x.Protocol, x.Config.Plan)
	if err := search.Unusable(inapplicable, x.Config.Named); err != nil {
		f.Fatalf("locksim could not decide: %v", err)
	}
	generator := space.Generator()
	x.forewarn()
	x.tidyAfterFuzzing(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		cfg := x.Config
		cfg.Finish, cfg.Random = 0, true
		cfg.Cases, cfg.SkipPitfalls, cfg.Kinds, cfg.UntilFired = 1, true, []schedule.Kind{}, false
		if len(input) == 0 {
			if x.ReplaySaved(t) {
				x.search(t, x.recording(), cfg, x.fuzzKeeper)
			}
			return
		}
		var s schedule.Schedule
		rapid.MakeFuzz(func(t *rapid.T) { s = generator.Draw(t, "schedule") })(t, coinTosses(input))
		cfg.Only = &s
		x.search(t, x.recording(), cfg, x.fuzzKeeper)
	})
}

// coinTosses spreads each bit of input over the eight bytes that rapid takes for a
// toss, so that every bit that the fuzzer flips changes one choice.
func coinTosses(input []byte) []byte {
	words := make([]byte, 8*inputBits)
	for i := range min(8*len(input), inputBits) {
		words[8*i] = input[i/8] >> (i % 8) & 1
	}
	return words
}
