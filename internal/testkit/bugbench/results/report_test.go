package results

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// searched returns a record for each seed, of a search of 1,000 cases that found the lock's bug in the given case. Zero is a miss.
func searched(group, lock, search string, cases ...int) []Record {
	var records []Record
	for i, number := range cases {
		r := Record{Key: Key{lock, search, uint64(i)}, Group: group, Mutant: lock, Planned: 1000, Cases: 400, Seconds: 9, Bugs: []Bug{{ID: AnyBreak}}}
		if number > 0 {
			r.Bugs[0].Found = &Sighting{Case: number, Seconds: 1, Faults: new(2)}
		}
		records = append(records, r)
	}
	return records
}

func reportOn(t *testing.T, diffs, harmless map[string]string, searches ...[]Record) string {
	dir := t.TempDir()
	for _, records := range searches {
		for _, r := range records {
			require.NoError(t, Append(dir, r))
		}
	}
	records, err := Read(dir)
	require.NoError(t, err)
	return Report(records, diffs, harmless)
}

func TestTheHarderHalfCountsAMissAtTheCap(t *testing.T) {
	report := reportOn(t, nil, nil,
		searched(Recipes, "easy", Default, 0), // the next record of that seed replaces it
		searched(Recipes, "easy", Default, 8), searched(Recipes, "easy", Random, 2),
		searched(Recipes, "hard", Default, 30, 60, 150), searched(Recipes, "hard", Random, 600, 0),
		searched(Mutants, "survivor", Default, 0), searched(Mutants, "survivor", Random, 0),
	)
	assert.Contains(t, report, "| `easy` | (2) | 1/1 | 8 | 1.0 | 1/1 | 2 | 1.0 |")
	assert.Contains(t, report, "| `hard` | (2) | 3/3 | 60 | 1.0 | 1/2 | 800† | 5.0† |")
	assert.Contains(t, report, "| recipes | random | 1/2 | 2/3 | 802† | 6.0† |")
	assert.Contains(t, report, "| all | 1 | 80 | 800† | 0.10 | 0.20 |")
	assert.Contains(t, report, "at most two faults\n\nNone.")
}

func TestTheListOfHarmlessMutantsIsHeldToTheResults(t *testing.T) {
	diffs := map[string]string{"listed": "a → b", "unlisted": "c || d → e", "killed": "f → g", "unsearched": "h → i"}
	harmless := map[string]string{"listed": "It is the same.", "killed": "So is this.", "gone": "So was this."}
	report := reportOn(t, diffs, harmless,
		searched(Mutants, "listed", Default, 0), searched(Mutants, "unlisted", Default, 0),
		searched(Mutants, "killed", Default, 0), searched(Mutants, "killed", Random, 7),
	)
	assert.Contains(t, report, "Surviving mutants: 2 of the 3 searched, of 4")
	assert.Contains(t, report, "| `listed` | `` a → b `` | It is the same. |")
	assert.Contains(t, report, "| `unlisted` | `` c \\|\\| d → e `` | **Not listed as harmless** |")
	assert.Contains(t, report, "| `killed` | **Was killed** |")
	assert.Contains(t, report, "| `gone` | **No longer exists** |")
	assert.NotContains(t, report, "at most two faults\n\nNone.")
}
