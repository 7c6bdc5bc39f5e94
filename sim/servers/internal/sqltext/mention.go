package sqltext

import (
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// TableName is a table's name in an entry and in a key, given the name that its server keeps.
func (d Dialect) TableName(name string) string {
	if d == SQLite {
		name = strings.ToLower(name)
	}
	return text.Shorten(name, trace.MaxWord)
}

// tablesIn returns the tables that one statement mentions, without their schemas.
// It may also return a name that is no table's, such as that of a WITH query.
func (d Dialect) tablesIn(tokens []token) (tables []string) {
	var openers []token // what stands before each bracket that is open
	for i, t := range tokens {
		before := at(tokens, i-1)
		switch {
		case len(tables) >= maxNamed:
			return tables
		case t.upper == "(":
			openers = append(openers, before)
		case t.upper == ")":
			openers = openers[:max(0, len(openers)-1)]
		case t.upper == "FROM":
			isOperand := before.upper == "DISTINCT" || at(openers, len(openers)-1).among("EXTRACT SUBSTRING TRIM OVERLAY")
			if !isOperand {
				tables = append(tables, d.tableList(tokens[i+1:], true)...)
			}
		case t.upper == "JOIN":
			tables = append(tables, d.tableList(tokens[i+1:], true)...)
		case t.upper == "UPDATE" && !before.among("FOR DO KEY ON"), t.among("INTO TABLE TABLES"),
			i == 0 && t.among("INSERT REPLACE TRUNCATE LOCK COPY"):
			tables = append(tables, d.tableList(tokens[i+1:], false)...)
		}
	}
	return tables
}

// tableList reads the tables that tokens begin with. In a FROM clause a name before a bracket is a function's.
func (d Dialect) tableList(tokens []token, isFrom bool) (tables []string) {
	const modifiers, mostModifiers = "ONLY LATERAL IF NOT EXISTS IGNORE LOW_PRIORITY OR REPLACE ABORT FAIL ROLLBACK", 4
	i := 0
	for range maxNamed {
		for end := i + mostModifiers; i < end && at(tokens, i).among(modifiers); {
			i++
		}
		if at(tokens, i+1).upper == "." {
			i += 2
		}
		name := at(tokens, i)
		isFunction := isFrom && at(tokens, i+1).upper == "("
		if !name.isName() || isFunction || name.among("INTO TABLE TABLES SET DUAL STDIN") {
			break
		}
		tables = append(tables, d.TableName(d.nameOf(name)))
		i++
		if at(tokens, i).upper == "AS" {
			i++
		}
		if at(tokens, i).isName() { // an alias
			i++
		}
		if at(tokens, i).upper != "," {
			break
		}
		i++
	}
	return tables
}

func (d Dialect) nameOf(t token) string {
	switch {
	case t.kind == quotedName:
		return t.unquoted()
	case d == PostgreSQL:
		return strings.ToLower(t.text)
	}
	return t.text
}

// A lockCall is a call of a function that takes or frees a session's lock.
type lockCall struct {
	function string
	// name has the literals or parameters that name the lock. It is nil if the name is computed.
	name []token
}

var (
	advisoryFunction  = regexp.MustCompile(`^PG_(TRY_)?ADVISORY_(XACT_)?(UN)?LOCK(_SHARED|_ALL)?$`)
	namedLockFunction = regexp.MustCompile(`^(GET_LOCK|RELEASE_LOCK|RELEASE_ALL_LOCKS)$`)
)

// locksIn returns the calls of lock functions in one statement.
func (d Dialect) locksIn(tokens []token) (calls []lockCall) {
	for i, t := range tokens {
		switch {
		case at(tokens, i+1).upper != "(":
		case d == PostgreSQL && advisoryFunction.MatchString(t.upper):
			calls = append(calls, lockCall{strings.ToLower(t.text), plainArguments(tokens[i+2:], 2)})
		case d == MySQL && namedLockFunction.MatchString(t.upper):
			calls = append(calls, lockCall{t.upper, plainArguments(tokens[i+2:], 1)})
		}
	}
	return calls
}

// plainArguments returns up to most of a call's first arguments, or nil unless each is a literal or a parameter.
func plainArguments(tokens []token, most int) (args []token) {
	for i := 0; len(args) < most; i++ {
		arg := at(tokens, i)
		if arg.upper == "-" && at(tokens, i+1).kind == number {
			i++
			arg = token{kind: number, text: "-" + tokens[i].text}
		}
		isPlainString := arg.kind == stringLiteral && arg.text[0] == '\'' && !strings.Contains(arg.text, `\`)
		if arg.kind != number && arg.kind != parameter && !isPlainString {
			return nil
		}
		if isPlainString {
			arg.text = arg.unquoted()
		}
		arg.text = text.Shorten(arg.text, maxLockName)
		args = append(args, arg)
		i++
		if at(tokens, i).upper == ":" { // a cast, such as ::bigint
			i += 3
		}
		if at(tokens, i).upper == ")" {
			break
		}
		if at(tokens, i).upper != "," {
			return nil
		}
	}
	return args
}

// maxLockName is more than the longest name that a server gives a lock.
const maxLockName = 256

// lockKey names the lock of a call or, if its name is computed, every lock of its kind.
func (d Dialect) lockKey(call lockCall, args []Argument) string {
	var parts []string
	for _, t := range call.name {
		switch {
		case t.kind != parameter:
			parts = append(parts, t.text)
		case 0 < t.position && t.position <= len(args):
			parts = append(parts, text.Shorten(args[t.position-1].Text, maxLockName))
		}
	}
	known := len(parts) > 0 && len(parts) == len(call.name)
	switch {
	case d == PostgreSQL && known:
		return AdvisoryLockName(parts...)
	case d == PostgreSQL:
		return AdvisoryLockName() + trace.Prefix
	case known:
		return NamedLockName(parts[0])
	}
	return "'" + trace.Prefix
}

// AdvisoryLockName is the Name of PostgreSQL's lock on one number, or on two: key=4711, or key=1,2.
func AdvisoryLockName(numbers ...string) string { return "key=" + strings.Join(numbers, ",") }

// NamedLockName is the Name of MySQL's lock on a string: 'jobs'.
func NamedLockName(name string) string { return "'" + name + "'" }
