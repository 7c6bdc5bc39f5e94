package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/text"
)

// This file has the words that the terminal, the page, the picture and the
// lessons share. Text from a history comes out clipped, and safe for a terminal.

// The most characters that are quoted from a history's name, and from its longer text.
const (
	MaxName = 60
	MaxText = 240
)

// What a legend calls the parts of a timeline.
const (
	KeyWait   = "waiting"
	KeyBelief = "believes it holds the lock"
	KeyStale  = "believes it, with no lease"
	KeyLease  = "live lease"
	KeyFault  = "fault"
	KeyLoss   = "lost update"
)

// Label names op in a few words, for a mark in its client's lane: "writes 3 (token 2)".
func Label(op *history.Op) string { return wordingOf(op).label + TokenSuffix(op) }

// Phrase tells op as a clause in the past tense, with no time in it and no full
// stop: "A wrote 3 (token 2)".
func Phrase(op *history.Op) string { return wordingOf(op).phrase + TokenSuffix(op) }

// A wording is an operation's Label and its Phrase, without the token.
type wording struct{ label, phrase string }

func wordingOf(op *history.Op) wording {
	who := Name(op.Client)
	switch op.Kind {
	case history.Acquire:
		return acquireWording(op, who)
	case history.Renew:
		return holderWording(op, who, "renewal", wording{"renews", who + " renewed its lease"})
	case history.Release:
		return holderWording(op, who, "release", wording{"releases", who + " released the lock"})
	case history.Read:
		return accessWording(op, who, "read", wording{"reads " + Value(op), who + " read " + Value(op)})
	case history.Write:
		return accessWording(op, who, "write of "+Value(op), wording{"writes " + Value(op), who + " wrote " + Value(op)})
	case history.Check:
		return checkWording(op, who)
	case history.Stop:
		return stopWording(op, who)
	case history.Expire:
		return wording{Expired.Label(), who + "'s session ended"}
	case history.Fault:
		plain := cmp.Or(who, "a server") + " had a fault: " + Name(op.Fault)
		return wording{cmp.Or(Name(op.Fault), KeyFault), cmp.Or(text.Clip(op.Text, MaxText), strings.TrimSuffix(plain, ": "))}
	case history.Probe:
		return probeWording(op, cmp.Or(who, "the probe"))
	}
	return wording{} // a valid history has no other kind
}

func acquireWording(op *history.Op, who string) wording {
	switch {
	case op.Outcome == history.Unknown:
		return unknownWording(op, who, "acquire")
	case op.Outcome == history.No && op.Deadline != 0 && op.Deadline <= op.Return:
		return wording{"gives up", who + " waited for the lock until it gave up"}
	case op.Outcome == history.No:
		return wording{"refused", who + " was refused the lock"}
	case GrantedTooLate(op):
		return wording{"granted too late", who + " heard of its grant after its lease had run out"}
	}
	return wording{"granted", who + " was granted the lock"}
}

// holderWording is for a renewal or a release, which noun names. ok is its wording if it succeeded.
func holderWording(op *history.Op, who, noun string, ok wording) wording {
	switch op.Outcome {
	case history.Unknown:
		return unknownWording(op, who, noun)
	case history.No:
		return wording{noun + " finds the lock gone", who + "'s " + noun + " found the lock gone"}
	case history.Done:
		return wording{"calls " + noun, who + " called " + noun}
	}
	return ok
}

// accessWording is for a read or a write, which noun names. ok is its wording if it succeeded.
func accessWording(op *history.Op, who, noun string, ok wording) wording {
	switch op.Outcome {
	case history.Unknown:
		return unknownWording(op, who, noun)
	case history.No:
		return wording{string(op.Kind) + " rejected", who + "'s " + noun + " was rejected by the resource"}
	}
	return ok
}

func checkWording(op *history.Op, who string) wording {
	switch op.Outcome {
	case history.Unknown:
		return unknownWording(op, who, "check")
	case history.No:
		return wording{"is told the lock is lost", who + " was told that the lock was lost"}
	}
	return wording{"is told it holds the lock", who + " was told that it still held the lock"}
}

func stopWording(op *history.Op, who string) wording {
	reason := ""
	if op.Text != "" {
		reason = ": " + text.Clip(op.Text, MaxText)
	}
	return wording{"stops believing" + reason, who + " stopped believing that it held the lock" + reason}
}

func probeWording(op *history.Op, who string) wording {
	switch op.Outcome {
	case history.Unknown:
		return unknownWording(op, who, "attempt")
	case history.No:
		return wording{"a new client never gets the lock", who + ", a new client, never got the lock"}
	}
	return wording{"a new client gets the lock", who + ", a new client, got the lock"}
}

// unknownWording does not say that the call failed, since it may have taken effect.
func unknownWording(op *history.Op, who, noun string) wording {
	if op.Return == history.Never {
		return wording{noun + " never returns", who + "'s " + noun + " never returned"}
	}
	return wording{noun + ": outcome unknown", who + " never learned the outcome of its " + noun}
}

// GrantedTooLate reports whether op is a grant whose lease had run out when the call returned.
func GrantedTooLate(op *history.Op) bool {
	return op.Kind == history.Acquire && op.Outcome == history.OK && holds.Claim(op) < op.Return
}

// Label names the way in which a lease ended, in words that can follow
// "until its". It is empty for Unended.
func (e Ending) Label() string {
	switch e {
	case Released:
		return "release"
	case RanOut:
		return "lease runs out"
	case Expired:
		return "session ends"
	}
	return ""
}

// OverlapLabel names the two clients of an overlap, or counts those of a semaphore's.
func (c *Chart) OverlapLabel(o Overlap) string {
	permits := c.Ops[o.Second].Permits
	if permits > 1 {
		return fmt.Sprintf("%d clients believe they hold one of %d permits", permits+1, permits)
	}
	return Name(c.Ops[o.First].Client) + " and " + Name(c.Ops[o.Second].Client) + " both believe they hold the lock"
}

// Name quotes a name from a history, such as a client's.
func Name(name string) string { return text.Clip(name, MaxName) }

// Value is what a read or a write carried, in the workload's own words if it has any.
func Value(op *history.Op) string { return cmp.Or(Name(op.Text), fmt.Sprint(op.Value)) }

// TokenSuffix is " (token 2)" if op carries that fencing token, and empty if it carries none.
func TokenSuffix(op *history.Op) string {
	if op.Token == 0 {
		return ""
	}
	return fmt.Sprintf(" (token %d)", op.Token)
}

// Seconds writes a time with the given number of decimals: "1.500s".
func Seconds(d time.Duration, decimals int) string {
	return fmt.Sprintf("%.*fs", decimals, d.Seconds())
}

// ExactSeconds writes a time to the microsecond, with no trailing zeros: "1.5s".
func ExactSeconds(d time.Duration) string {
	digits := strings.TrimRight(Seconds(d, 6), "0s")
	return strings.TrimSuffix(digits, ".") + "s"
}
