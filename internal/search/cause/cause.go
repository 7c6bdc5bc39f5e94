// Package cause finds why a property broke, from a case's history and its trace: the request
// that changed a server's state wrongly, or the one that never came. It knows the ways in which
// locks fail, and no particular lock.
package cause

import "time"

// A Cause is why a property broke. Shard files store it, so its JSON keys must not change.
// Its sentences quote the lock's keys and values, and are text, never markup.
type Cause struct {
	// ID is the same whichever faults expose the cause, such as "wrong-delete:release:DEL".
	// It is empty if the trace showed no mechanism.
	ID        string    `json:"id"`
	Mechanism Mechanism `json:"mechanism"`
	// Headline says in a few words what went wrong: "a request deleted a hold that was still live".
	Headline string `json:"headline"`
	// Story tells what the server did, and Remedy what to change.
	Story  string `json:"story"`
	Remedy string `json:"remedy"`
	// Server is set if the remedy lies in that server's settings.
	Server string `json:"-"`

	// Client and Call say who is to blame, and Op is the index in the history of that call or of the fault behind it, or -1.
	Client string `json:"client"`
	Call   string `json:"call"`
	Op     int    `json:"op"`
	// Message is the request to blame, decoded, and Index its place in the trace's messages, or -1.
	Message string `json:"message"`
	Index   int    `json:"index"`
	// Source is where the lock's code sent it, or hung, as file:line with the innermost frame first.
	Source []string `json:"source,omitempty"`
	// At is when the harm was done.
	At time.Duration `json:"at"`

	// Messages and Changes are the few that matter, as indices into the trace's, in order.
	Messages []int `json:"messages"`
	Changes  []int `json:"changes"`

	// Confirmed says that the break went away in a replay in which the cause was harmless. If not, the cause is only likely.
	// Evidence is a sentence on that replay, or is empty if there was none.
	Confirmed bool   `json:"confirmed"`
	Evidence  string `json:"evidence,omitempty"`
}

// Place is the innermost frame of Source, or is empty.
func (c *Cause) Place() string {
	if len(c.Source) == 0 {
		return ""
	}
	return c.Source[0]
}
