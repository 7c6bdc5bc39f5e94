package rebuild

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRebuildGivesUpBeforeGoTestKillsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, timeout := range []time.Duration{time.Second, 30 * time.Second, 10 * time.Minute} {
			start := time.Now()
			ctx, cancel := withinTimeout(timeout.String())
			<-ctx.Done()
			cancel()
			assert.Less(t, time.Since(start), timeout+time.Minute)
			assert.ErrorContains(t, context.Cause(ctx), "too slow for -timeout "+timeout.String())
		}
	})
}

func TestRebuildHasNoLimitWithoutTimeout(t *testing.T) {
	ctx, cancel := withinTimeout("0s")
	defer cancel()
	_, limited := ctx.Deadline()
	assert.False(t, limited)
}

func TestReleaseThatDoesNotFitIsNamed(t *testing.T) {
	_, err := writeOverlay(t.TempDir(), toolchain{GOROOT: t.TempDir(), GOVERSION: "go1.99.0"}, plan{})
	assert.ErrorContains(t, err, "the patch does not fit go1.99.0: runtime/")
}
