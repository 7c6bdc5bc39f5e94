// Package trace holds what crossed the simulated network in a case. The checker
// never sees a trace: it is for the reader of a report.
package trace

import "time"

// A Message is one message on the simulated network, in the history's time.
// Its JSON keys are part of the format of shard files.
type Message struct {
	Node   string `json:"Node"`
	Server string `json:"Server"`
	// Conn tells the connections of one case apart.
	Conn int `json:"Conn"`
	// Reply is set for a message from the server to the node.
	Reply bool          `json:"Reply"`
	Sent  time.Duration `json:"Sent"`
	// Arrived is history.Never if the message was lost.
	Arrived time.Duration `json:"Arrived"`
	// Size is in bytes, and Text is the legible part of the first of them.
	Size int    `json:"Size"`
	Text string `json:"Text"`
}
