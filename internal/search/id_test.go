package search_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/cause"
)

func TestIDsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"wrong-delete:release:DEL":     "wrong-delete:release:DEL",
		"Wrong-Delete : Release : DEL": "wrong-delete:release:DEL",
		"no-renewal":                   "no-renewal",
		"Lease:reset+delay":            "lease:delay+reset",
	} {
		ids, err := search.ParseIDs([]string{" " + typed})
		require.NoError(t, err, typed)
		assert.Equal(t, []string{want}, ids)
	}
	for typed, want := range map[string]string{
		"wrong-delte:release:DEL":    `did you mean "wrong-delete"`,
		"wrong-delete:relase:DEL":    `did you mean "release"`,
		"wrong-delete:release:DEL k": "not the name of a command",
		"leese:delay":                `did you mean "lease"`,
		"lease":                      "not the id of a finding",
	} {
		_, err := search.ParseIDs([]string{typed})
		assert.ErrorContains(t, err, want, typed)
	}
}

func TestTheManualListsEachMechanism(t *testing.T) {
	manual, err := os.ReadFile("../../docs/causes.md")
	require.NoError(t, err)
	for _, mechanism := range cause.Mechanisms() {
		assert.Regexp(t, "(?m)^\\|[^|]*`"+string(mechanism)+"`", string(manual))
	}
}
