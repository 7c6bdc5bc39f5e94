package systematic

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
)

func TestTheFingerprintFollowsWhatIsPlaced(t *testing.T) {
	space := schedule.Space{Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1}
	before := Fingerprint(space)
	assert.Equal(t, before, Fingerprint(space))

	kept := rules
	t.Cleanup(func() { rules = kept })
	for name, change := range map[string]func(*rule){
		"rank":    func(r *rule) { r.rank++ },
		"points":  func(r *rule) { r.at = r.at[1:] },
		"moments": func(r *rule) { r.moments = r.moments[1:] },
	} {
		rules = slices.Clone(kept)
		change(&rules[0])
		assert.NotEqual(t, before, Fingerprint(space), name)
	}
}
