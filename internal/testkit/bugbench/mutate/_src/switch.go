package family

import "os"

// mutant is the id of the mutant that is switched on, if any.
var mutant = os.Getenv("LOCKSIM_MUTANT")

// ifMutant returns changed if that mutant is switched on, and otherwise original.
func ifMutant(id, changed, original string) string {
	if mutant == id {
		return changed
	}
	return original
}
