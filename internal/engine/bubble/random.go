package bubble

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"io"
	mathrand "math/rand"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

// cryptoReader replaces crypto/rand's Reader. It is installed once, at start,
// because assigning that variable for each case would race with parallel tests.
var cryptoReader = &seedableReader{system: cryptorand.Reader}

func init() { cryptorand.Reader = cryptoReader }

// A seedableReader gives seeded bytes to goroutines in a case of the patched runtime, and
// to those in any bubble while it has a seed. Every other read goes to the system's reader.
type seedableReader struct {
	system io.Reader

	mu     sync.Mutex
	seeded *rand.ChaCha8 // nil between cases
}

func (r *seedableReader) Read(b []byte) (int, error) {
	if goruntime.InCase() {
		goruntime.Fill(b)
		return len(b), nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seeded != nil && inBubble() {
		return r.seeded.Read(b)
	}
	return r.system.Read(b)
}

func (r *seedableReader) set(seeded *rand.ChaCha8) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seeded = seeded
}

// inBubble reports whether the caller is in a bubble that is no case of the patched runtime. Only such a bubble's clock has
// no monotonic reading.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading
}

// Reseed is for the function that Run calls. What it draws from now on does not depend on what a server's
// start has drawn. The patched runtime needs no such help, as each node has a stream of its own.
func Reseed(value uint64) {
	if !goruntime.InCase() {
		seed(value)
	}
}

// seed restarts math/rand and crypto/rand from value.
func seed(value uint64) {
	seedCryptoRand(value)
	seedMathRand(int64(value))
}

func seedCryptoRand(value uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], value)
	cryptoReader.set(rand.NewChaCha8(key))
}

// unseed makes both sources unpredictable again.
func unseed() {
	cryptoReader.set(nil)
	seedMathRand(rand.Int64())
}

// allowSeeding is the GODEBUG setting without which math/rand.Seed does nothing.
// Tests replace it, to stand for a release of Go that has dropped the setting.
var allowSeeding = "randseednop=0"

// seedMathRand seeds math/rand's global source. It looks at GODEBUG each time,
// because the program may have changed the variable since, as t.Setenv does.
func seedMathRand(seed int64) {
	settings := os.Getenv("GODEBUG")
	if !strings.HasSuffix(settings, allowSeeding) {
		_ = os.Setenv("GODEBUG", strings.TrimPrefix(settings+","+allowSeeding, ",")) // fails only for a bad name or a NUL
	}
	mathrand.Seed(seed) //nolint:staticcheck // libraries draw their jitter from the global source
}
