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

func (c *conn) rejectAsBusy(b []byte, r *driver.Rejection) error {
	replaced, whole := withStandIns(b)
	if !whole {
		return c.Send(b)
	}
	return c.step(replaced, func() error {
		c.busy = r
		return c.write(replaced)
	})
}

// withStandIns returns a message as a busy server would run it. It reports false if that is not whole commands.
func withStandIns(b []byte) (replaced []byte, whole bool) {
	p := parser{requests: true}
	commands, garbled := p.feed(b)
	if b[0] != '*' || garbled != nil || len(p.buffer) > 0 {
		return nil, false
	}
	for _, command := range commands {
		replaced = appendCommand(replaced, whileBusy(command.words())...)
	}
	return replaced, true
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

// withBusyErrors returns a connection's output with the busy server's error for each stand-in's. r is the latest rejection that made any, or nil.
func withBusyErrors(output []byte, r *driver.Rejection) []byte {
	if r == nil || !standInError.Match(output) {
		return output
	}
	r.Report("BUSY")
	return standInError.ReplaceAll(output, []byte("-${1}"+busyError))
}
