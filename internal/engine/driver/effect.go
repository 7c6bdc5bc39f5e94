package driver

import "regexp"

// An Effect is what a request can do to a lease, as far as its bytes show.
type Effect int

// The effects.
const (
	Unclear Effect = iota // as with a statement that was prepared earlier
	Reads                 // it cannot extend one
	Writes                // it may
)

// An EffectReader is a Driver that can tell a request which may renew a lease from one that only looks at it.
type EffectReader interface {
	Effect(request []byte) Effect
}

// A ChatterReader is a Driver whose transport has packets of its own, which keep no session alive.
type ChatterReader interface {
	IsChatter(request []byte) bool
}

var (
	sqlWrite = regexp.MustCompile(`(?i)(UPDATE|INSERT|REPLACE|MERGE|CALL)(\s|\\[nt])`)
	sqlOther = regexp.MustCompile(`(?i)(SELECT|DELETE)(\s|\\[nt])`)
)

// SQLEffect is the Effect of a request that carries its SQL as text.
func SQLEffect(request []byte) Effect {
	switch {
	case sqlWrite.Match(request):
		return Writes
	case sqlOther.Match(request):
		return Reads
	}
	return Unclear
}
