package explain

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// wrongRead tells of a read of a value that the resource cannot have had. newer,
// if not None, shows that the value had been replaced.
func (e *explainer) wrongRead(i, newer int) {
	read := e.cite(i)
	e.From, e.To = read.Call, read.Return
	saw := who(read) + " read " + value(read) + " at " + e.at(read.Return)
	write := e.writer(read)
	if newer == holds.None {
		newer = e.lastWriteBefore(read)
	}
	switch {
	case write == holds.None && read.Value != 0:
		e.say(saw, ", a value that nobody wrote")
	case write != holds.None && e.Ops[write].Outcome == history.No:
		e.say(whose(e.cite(write)), " write of ", value(&e.Ops[write]), " at ", e.at(e.Ops[write].Call), " was rejected")
		e.say("Yet ", saw)
		e.blame(write)
	case write != holds.None && e.Ops[write].Call > read.Return:
		e.say(saw, ", before ", who(e.cite(write)), " wrote it at ", e.at(e.Ops[write].Call))
	case newer != holds.None:
		e.staleRead(i, write, newer)
	default:
		e.say(saw, ", which no order of the writes around it explains")
	}
	e.blame(i)
}

// staleRead tells of read i, which saw the value of write after newer had replaced it.
// write is holds.None for the value that the resource starts with.
func (e *explainer) staleRead(i, write, newer int) {
	read, op := &e.Ops[i], e.cite(newer)
	if write != holds.None {
		e.say(who(e.cite(write)), " wrote ", value(&e.Ops[write]), " at ", e.at(e.Ops[write].Call))
	}
	verb := " wrote "
	if op.Kind == history.Read {
		verb = " read "
	}
	e.From = min(e.Landed(newer), read.Call)
	e.say(who(op), verb, value(op), " by ", e.at(e.From))
	e.blame(e.faults(op.Call, read.Return))
	e.say("Yet at ", e.at(read.Return), " ", who(read), " read the older value ", value(read),
		", so the newer one was lost or hidden")
}

// writer returns the write of the value that read saw, preferring one that was
// not rejected, and then the last to be called before the read returned.
func (e *explainer) writer(read *history.Op) int {
	found := holds.None
	for _, a := range e.Accesses {
		op := &e.Ops[a.Op]
		preferred := found == holds.None || op.Call <= read.Return
		if op.Kind == history.Write && op.Value == read.Value && preferred {
			found = a.Op
		}
	}
	if found != holds.None || read.Value == 0 {
		return found
	}
	return slices.IndexFunc(e.Ops, func(op history.Op) bool {
		return op.Kind == history.Write && op.Lock == read.Lock && op.Value == read.Value
	})
}

func (e *explainer) lastWriteBefore(read *history.Op) int {
	for _, a := range slices.Backward(e.Accesses) {
		op := &e.Ops[a.Op]
		if op.Kind == history.Write && holds.End(op) < read.Call && op.Value != read.Value {
			return a.Op
		}
	}
	return holds.None
}
