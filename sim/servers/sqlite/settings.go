package sqlite

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/settings"
)

// Each allowed pragma is on or off, and belongs to one connection.
var rules = settings.Rules{
	Allowed:  `foreign_keys recursive_triggers ignore_check_constraints case_sensitive_like reverse_unordered_selects automatic_index trusted_schema`,
	Outside:  `*_directory`,
	Breaking: `busy_timeout threads *_heap_limit`,
}

var (
	pragma = regexp.MustCompile(`^pragma\s+(?:main\.)?(\w+)\s*(?:=\s*(.+)|\((.+)\))$`)
	// SQLite takes a word that it does not know for off, and says nothing.
	boolean = regexp.MustCompile(`^(0|1|on|off|yes|no|true|false)$`)
	// ofFiles has the pragmas that SQLite would accept, and that do nothing in memory.
	ofFiles = []string{"journal_mode", "synchronous", "wal_autocheckpoint", "journal_size_limit", "mmap_size"}
)

// Deployment implements driver.Deployable.
func (e embedded) Deployment() driver.Deployment { return driver.Deployment{Config: e.pragmas} }

// Deploy implements driver.Deployable. The Config has PRAGMA statements, none of which spans lines.
func (embedded) Deploy(d driver.Deployment) (driver.Driver, error) {
	pragmas, err := settings.Read(d.Config, "", func(number int, line string) (string, error) {
		line, _, _ = strings.Cut(strings.ToLower(line), "--")
		var kept []string
		var errs []error
		for statement := range strings.SplitSeq(line, ";") {
			if strings.TrimSpace(statement) != "" {
				statement, err := readPragma(number, strings.TrimSpace(statement))
				kept, errs = append(kept, statement), append(errs, err)
			}
		}
		return strings.Join(kept, " "), errors.Join(errs...)
	})
	if err != nil {
		return nil, err
	}
	return embedded{pragmas}, nil
}

func readPragma(line int, statement string) (string, error) {
	match := pragma.FindStringSubmatch(statement)
	if match == nil {
		return "", settings.Malformed(line, statement, "a setting, such as PRAGMA foreign_keys = ON")
	}
	name, value := match[1], strings.Trim(match[2]+match[3], ` '"`)
	if slices.Contains(ofFiles, name) {
		return "", driver.RefuseSetting(line, name, "the database is in memory, where it would have no effect")
	}
	if err := rules.Check(line, name); err != nil {
		return "", err
	}
	if !boolean.MatchString(value) {
		return "", settings.Malformed(line, value, "on or off")
	}
	return "PRAGMA " + name + " = " + value + ";", nil
}
