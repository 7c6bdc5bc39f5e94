package mutate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cut parts the two requests of a script or a statement that has been split. The helpers in _src look for it.
const cut = "\x00"

// becomes is the change that gives a constant another value.
func (c stringConstant) becomes(operator, value, shown string, more ...edit) change {
	return change{operator: operator, diff: shown, edits: append(more, replace(c.expr, strconv.Quote(value)))}
}

var (
	luaIf   = regexp.MustCompile(`(?m)\bif (.+) then (.+) end$`)
	luaCall = regexp.MustCompile(`redis\.call\([^()]*\)`)
	// luaRead matches a call of a command that changes nothing.
	luaRead = regexp.MustCompile(`^redis\.call\('(H?GET|H?EXISTS|P?TTL)'`)
)

// luaChanges drops each check of a Redis script, swaps its adjacent calls, and sends its first call ahead of the rest.
func (f *file) luaChanges(c stringConstant) []change {
	script := c.value
	calls := luaCall.FindAllString(script, -1)
	if len(calls) == 0 {
		return nil
	}
	var all []change
	for _, at := range luaIf.FindAllStringSubmatchIndex(script, -1) {
		condition, body := script[at[2]:at[3]], script[at[4]:at[5]]
		// A body that writes always runs, and any other never does.
		forced, shown := "("+condition+") and false", "if false"
		if slices.ContainsFunc(luaCall.FindAllString(body, -1), func(call string) bool { return !luaRead.MatchString(call) }) {
			forced, shown = "("+condition+") or true", "if true"
		}
		all = append(all, c.becomes("drop-if", script[:at[2]]+forced+script[at[3]:], diff("if "+condition, shown)))
	}
	if strings.Contains(script, ", 'NX'") {
		all = append(all, c.becomes("drop-nx", strings.Replace(script, ", 'NX'", "", 1), diff("SET NX", "SET")))
	}
	lines := strings.Split(script, "\n")
	for i := 1; i < len(lines); i++ {
		if slices.Contains(calls, lines[i-1]) && slices.Contains(calls, lines[i]) {
			swapped := slices.Clone(lines)
			swapped[i-1], swapped[i] = lines[i], lines[i-1]
			all = append(all, c.becomes("swap", strings.Join(swapped, "\n"), diff(lines[i-1]+"; "+lines[i], "the other way round")))
		}
	}
	if len(calls) > 1 {
		split := "return " + calls[0] + cut + strings.Replace(script, calls[0], "reply", 1)
		shown := diff(calls[0], "a request of its own, before the rest of the script")
		all = append(all, c.becomes("split-script", split, shown, f.throughHelper("Eval", "splitEval")...))
	}
	return all
}

// sqlWrite matches an UPDATE or a DELETE with a condition. It captures all before the condition, the table, and the condition.
var sqlWrite = regexp.MustCompile(`^((?:UPDATE|DELETE FROM) (\w+) (?:.* )?WHERE )(.+)$`)

// sqlChanges drops each conjunct of a write's WHERE. It also splits the write into a SELECT
// with the whole condition, and a write that keeps only the first conjunct, which names the row.
func (f *file) sqlChanges(c stringConstant) []change {
	match := sqlWrite.FindStringSubmatch(c.value)
	if match == nil {
		return nil
	}
	head, table, condition := match[1], match[2], match[3]
	conjuncts := strings.Split(condition, " AND ")
	// A dropped conjunct stays in the text, so that the statement takes the same arguments.
	without := func(from, to int) string {
		kept := slices.Clone(conjuncts)
		for i := from; i < to; i++ {
			kept[i] = "(" + kept[i] + " OR 1 = 1)"
		}
		return head + strings.Join(kept, " AND ")
	}
	var all []change
	for i, conjunct := range conjuncts {
		all = append(all, c.becomes("drop-conjunct", without(i, i+1), diff(c.value, "without "+conjunct)))
	}
	if len(conjuncts) > 1 {
		split := "SELECT count(*) FROM " + table + " WHERE " + condition + cut + without(1, len(conjuncts))
		shown := diff(c.value, "a SELECT, and then the write with only "+conjuncts[0])
		all = append(all, c.becomes("split-statement", split, shown, f.throughHelper("ExecContext", "splitExec")...))
	}
	return all
}
