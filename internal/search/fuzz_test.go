package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// FuzzFlags checks that an id, a list of faults and a duration each read back as themselves once they have been tidied.
func FuzzFlags(f *testing.F) {
	for _, typed := range []string{"Lease:pause+skew", "wrong-delete:release:DEL", "client, Stall", "none", "2 minutes", "1h 30 s"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if ids, err := search.ParseIDs([]string{typed}); err == nil {
			again, err := search.ParseIDs(ids)
			require.NoError(t, err)
			require.Equal(t, ids, again)
		}
		if kinds, err := schedule.ParseKinds(typed); err == nil && len(kinds) > 0 {
			again, err := schedule.ParseKinds(text.Join(kinds, ","))
			require.NoError(t, err)
			require.Equal(t, kinds, again)
		}
		if d, err := seedfile.ParseDuration(typed); err == nil {
			again, err := seedfile.ParseDuration(d.String())
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
	})
}
