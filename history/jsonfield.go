package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/text"
)

// A field is a key of a line of JSON.
type field int

// The fields of an operation come first, and those of a header from fVersion on.
const (
	fClient field = iota
	fNode
	fOp
	fLock
	fGrant
	fSession
	fCall
	fReturn
	fOutcome
	fTTL
	fSessionTTL
	fUntil
	fDeadline
	fMode
	fPermits
	fRenewed
	fToken
	fValue
	fFault
	fText
	fError
	fVersion
	fProtocol
	fDamage
	fOrigin
	fUnit
	fieldCount
)

var fieldNames = [fieldCount]string{
	"client", "node", "op", "lock", "grant", "session", "call", "return", "outcome", "ttl", "session_ttl", "until", "deadline",
	"mode", "permits", "renewed", "token", "value", "fault", "text", "error", "version", "protocol", "damage", "origin", "unit",
}

// findField returns the field that key spells, in any letter case.
func findField(key string) (field, error) {
	// text.Find would find these too, but it is too slow to call for each key of a long file.
	i := slices.Index(fieldNames[:], key)
	if i < 0 {
		i = slices.Index(fieldNames[:], strings.ToLower(key))
	}
	if i >= 0 {
		return field(i), nil
	}
	name, err := text.Find("field", key, fieldNames[:])
	if err != nil {
		return 0, fmt.Errorf(`%w Start a field of your own with "_"`, err)
	}
	return field(slices.Index(fieldNames[:], name)), nil
}

// A fieldSet has a bit for each field.
type fieldSet uint32

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

func (s *fieldSet) add(f field) { *s |= 1 << f }
