package driver

// The modes of a reject, as Traits.Rejections lists them.
const (
	Busy          = "busy"
	ReadOnly      = "read-only"
	OutOfMemory   = "out-of-memory"
	Serialization = "serialization"
)

// A Rejection asks a server to say no to one message.
type Rejection struct {
	// Mode is one of the server's Traits.Rejections.
	Mode string
	// Report is to be called, with the server's own name for the error, once a request has
	// really been rejected. Any goroutine may call it, any number of times.
	Report func(code string)
}

// A Rejecter is the End that Accept returns on simulated time, if the server has Rejections.
type Rejecter interface {
	End
	// Reject is Send to a server that is in the state which r names. A request that such a server
	// serves is served. Any other gets its error, has no effect, and leaves the session as that error would.
	Reject(b []byte, r *Rejection) error
}

// A Compacter is a Server whose Traits have Compact.
type Compacter interface {
	// Compact moves the revision on, as other tenants' writes would, and discards the history up to
	// there. A request that arrives after Compact was called finds that history gone.
	Compact() error
}
