package sqltext

import "github.com/locksim/locksim/internal/trace"

// DoesWork reports whether s reads, writes or calls something. A ping, a setting, and the
// beginning or the end of a transaction do not.
func (s *Statement) DoesWork() bool {
	return (s.kind == trace.Query || s.kind == trace.Command) && s.verb != "ROLLBACK" && s.verb != "RELEASE"
}

// LocksRows reports whether s writes or locks rows of a table that it names.
func (s *Statement) LocksRows() bool {
	switch s.verb {
	case "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "SELECT", "WITH":
		return s.kind == trace.Command && len(s.tables) > 0
	}
	return false
}

// Commits reports whether s only commits a transaction.
func (s *Statement) Commits() bool {
	return s.kind == trace.Commit && (s.verb == "COMMIT" || s.verb == "END")
}
