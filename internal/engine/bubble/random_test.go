package bubble

import (
	cryptorand "crypto/rand"
	mathrand "math/rand"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A sample is one draw from each of the seeded sources.
type sample struct {
	math   int64
	crypto string
}

func draw() sample { return sample{mathrand.Int63(), cryptorand.Text()} }

func drawInBubble(t *testing.T, seed uint64) (s sample) {
	t.Helper()
	mustRun(t, seed, func() { s = draw() })
	return s
}

// assertUnseeded checks that neither source goes on with the sequence of a run
// that drew nothing. It draws in a bubble, where a seed left behind would show.
func assertUnseeded(t *testing.T, seed uint64) {
	t.Helper()
	var after sample
	require.NoError(t, runAndWait(func() { after = draw() }))
	seeded := drawInBubble(t, seed)
	assert.NotEqual(t, seeded.math, after.math)
	assert.NotEqual(t, seeded.crypto, after.crypto)
}

func TestASeedDecidesBothSources(t *testing.T) {
	maths, cryptos := map[int64]bool{}, map[string]bool{}
	seeds := []uint64{0, 1, 2, 1 << 40, 1<<64 - 1}
	for _, seed := range seeds {
		s := drawInBubble(t, seed)
		assert.Equal(t, s, drawInBubble(t, seed), seed)
		maths[s.math], cryptos[s.crypto] = true, true
	}
	assert.Len(t, maths, len(seeds))
	assert.Len(t, cryptos, len(seeds))
}

func TestSeedRestartsBothSourcesWithinARun(t *testing.T) {
	var restarted sample
	mustRun(t, 1, func() {
		draw()
		Reseed(2)
		restarted = draw()
	})
	assert.Equal(t, drawInBubble(t, 2), restarted)
}

func TestTheSeedEndsWithTheRun(t *testing.T) {
	for _, f := range []func(){func() {}, leakASleeper, panicWithBoom} {
		_, _ = Run(options(7), f)
		assertUnseeded(t, 7)
	}
}

func TestCryptoRandOutsideTheBubbleIsNotSeededDuringARun(t *testing.T) {
	drawBoth := func() (inside, outside string) {
		ask, answer := make(chan struct{}), make(chan string)
		go func() {
			<-ask
			answer <- cryptorand.Text()
		}()
		mustRun(t, 1, func() {
			close(ask)
			outside = <-answer
			inside = cryptorand.Text()
		})
		return inside, outside
	}
	inside, outside := drawBoth()
	_, outsideAgain := drawBoth()
	assert.NotEqual(t, outside, outsideAgain)
	assert.Equal(t, drawInBubble(t, 1).crypto, inside, "a read outside takes nothing from the seeded bytes")
}

func TestARunAddsOneSettingToGODEBUGWheneverItIsMissing(t *testing.T) {
	want := drawInBubble(t, 1)
	for before, after := range map[string]string{
		"":              "randseednop=0",
		"http2client=0": "http2client=0,randseednop=0",
		"randseednop=1": "randseednop=1,randseednop=0",
		"randseednop=0": "randseednop=0",
	} {
		t.Setenv("GODEBUG", before)
		assert.Equal(t, want, drawInBubble(t, 1), before)
		assert.Equal(t, after, os.Getenv("GODEBUG"))
	}
}
