package protocols_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// With TRACE set in the environment, this logs each trace.
func TestReadingTheServersStateChangesNoSavedHistory(t *testing.T) {
	for _, s := range seeds(t, "seeds/*") {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			outcome := recipetest.Inspected(t, recipetest.Named(t, s.Protocol).Protocol, s.AsSaved(), tracer.Plan{})
			if os.Getenv("TRACE") != "" {
				t.Log("\n" + recipetest.Dump(outcome.Trace))
			}
			assert.Equal(t, s.Digest, outcome.History.Digest())
			recipetest.Legible(t, outcome.Trace, s.path)
		})
	}
}
