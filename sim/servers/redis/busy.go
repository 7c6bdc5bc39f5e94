package redis

import (
	"regexp"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
)

// Redis is busy only once a script has run for some time by its clock, which stands still during a
// step. So each command that a busy server rejects is replaced by a stand-in that the idle server
// rejects in the same way, spoiling an open MULTI, and the stand-in's error by the busy server's.

const (
	busyError = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	standIn   = "locksim-busy"
)

// allowedWhileBusy has the commands that carry Redis's flag allow_busy.
var allowedWhileBusy = []string{
	"AUTH", "HELLO", "QUIT", "RESET", "MULTI", "DISCARD", "WATCH", "UNWATCH", "REPLCONF", "SHUTDOWN",
	"SCRIPT/KILL", "FUNCTION/KILL", "FUNCTION/STATS",
}

var standInError = regexp.MustCompile(
	`-(?:ERR unknown command .` + standIn + `|(EXECABORT Transaction discarded because of: )wrong number of arguments)[^\r]*`)

// rejectAsBusy serves a message that is not whole commands as it is.
func (c *conn) rejectAsBusy(b []byte, r *driver.Rejection) error {
	p := parser{requests: true}
	commands, garbled := p.feed(b)
	if b[0] != '*' || garbled != nil || len(p.buffer) > 0 {
		return c.Send(b)
	}
	var replaced []byte
	for _, command := range commands {
		replaced = appendCommand(replaced, whileBusy(command.words())...)
	}
	return c.step(replaced, func() error {
		c.busy = r
		return c.write(replaced)
	})
}

// whileBusy returns a command's stand-in, or the command if a busy server runs it.
func whileBusy(words []string) []string {
	if len(words) == 0 {
		return words
	}
	name := newRequest(slices.Clone(words)).name()
	switch {
	case slices.Contains(allowedWhileBusy, name):
		return words
	case name == "EXEC": // which discards the transaction if it is rejected
		return []string{name, standIn}
	}
	return []string{standIn}
}

// replaceStandInErrors turns the stand-ins' errors in c's output into the busy server's.
func (c *conn) replaceStandInErrors() {
	if c.busy != nil && standInError.Match(c.output) {
		c.output = standInError.ReplaceAll(c.output, []byte("-${1}"+busyError))
		c.busy.Report("BUSY")
	}
}
