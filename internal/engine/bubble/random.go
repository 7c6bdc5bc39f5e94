package bubble

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"io"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"sync"
	"time"
)

// source stands in for crypto/rand's Reader. It is installed once, at start,
// because assigning that variable for each case would race with parallel tests.
// Only goroutines in a bubble, while a case runs, get the seeded bytes.
var source = &switched{system: cryptorand.Reader}

func init() { cryptorand.Reader = source }

type switched struct {
	system io.Reader
	mu     sync.Mutex
	seeded *rand.ChaCha8
}

func (s *switched) Read(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seeded != nil && inside() {
		return s.seeded.Read(b)
	}
	return s.system.Read(b)
}

func (s *switched) set(seeded *rand.ChaCha8) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seeded = seeded
}

// inside reports whether the caller is in a bubble, whose clock alone has no
// monotonic reading.
func inside() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading
}

var allowSeeding = sync.OnceFunc(func() { _ = os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",randseednop=0") })

// Seed restarts math/rand and crypto/rand from seed, until Run returns.
func Seed(seed uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	source.set(rand.NewChaCha8(key))
	seedGlobal(int64(seed))
}

func unseed() {
	source.set(nil)
	seedGlobal(rand.Int64())
}

func seedGlobal(seed int64) {
	allowSeeding()
	oldrand.Seed(seed) //nolint:staticcheck // libraries draw their jitter from the global source
}
