package trace

import "time"

// An Entry is one thing that a server holds.
type Entry struct {
	// Kind is the server's own word: "key", "node", "row", "advisory lock", "row lock".
	Kind string `json:"kind"`
	// Name is the key, the path, or the table and primary key.
	Name string `json:"name"`
	// Value is one line, written as in a decoded message. It may be empty.
	Value string `json:"value,omitempty"`
	// Session names the session or the lease that the entry ends with, if there is one.
	Session string `json:"session,omitempty"`
	// Node is the node that opened that session, if the server knows, and Conn its connection if the session is one.
	Node string `json:"node,omitempty"`
	Conn int    `json:"conn,omitempty"`
	// Expires is when the server means to remove it, or zero for never.
	Expires time.Duration `json:"expires,omitempty"`
	// Waiting marks a session's place in the queue for a lock that the server itself grants.
	Waiting bool `json:"waiting,omitempty"`
	// Transaction marks a lock that ends with its session's open transaction.
	Transaction bool `json:"transaction,omitempty"`
}

// An Identity tells one entry of a lane from the others.
type Identity struct {
	Kind, Name, Node string
	Conn             int
}

// Identity is the same for each state of one entry. Several connections can hold or want a lock of one name.
func (e *Entry) Identity() Identity {
	if e.Conn == 0 {
		return Identity{Kind: e.Kind, Name: e.Name}
	}
	return Identity{e.Kind, e.Name, e.Node, e.Conn}
}

// String names the entry: "key lock:jobs".
func (e *Entry) String() string { return e.Kind + " " + Word(e.Name) }

// A Lane is the state of a server, or of one member of a cluster. A cluster's own lane
// follows whichever member has the say: its primary or its leader.
type Lane struct {
	Server string `json:"server"`
	// Member is empty for the server's own lane.
	Member string `json:"member,omitempty"`
	// Named says that Member is the name by which a fault can strike it, as in a topology.
	Named bool `json:"named,omitempty"`
	// Roles is in time order. It is empty for a single server that never went down.
	Roles []Role `json:"roles,omitempty"`
}

// Name is the lane's title: "redis", or "redis member 1".
func (l *Lane) Name() string {
	if l.Member == "" {
		return l.Server
	}
	return l.Server + " " + l.Member
}

// A Role is what a member is from some time on: "primary", "replica", "leader", "follower" or [Down].
// It is empty for a single server that is up.
type Role struct {
	From time.Duration `json:"from"`
	Name string        `json:"name"`
}

// The roles that a cause turns on.
const (
	Down    = "down" // it is not running
	Primary = "primary"
)

// A Change is one step in the life of an entry.
type Change struct {
	// Lane is an index into the trace's lanes.
	Lane int           `json:"lane"`
	At   time.Duration `json:"at"`
	Step Step          `json:"step"`
	// Entry is as it was afterwards or, if it was removed, before.
	Entry Entry `json:"entry"`
	Why   Why   `json:"why"`
	// By is the index of the request that made the change, or of the Close that ended the session, or None.
	By int `json:"by"`
}

// A Step is what happened to an entry.
type Step string

// The steps.
const (
	Created Step = "created"
	Updated Step = "updated"
	Removed Step = "removed"
)

// A Why is what made a change.
type Why string

// The whys.
const (
	ByRequest     Why = "request"
	ByExpiry      Why = "expiry"
	BySessionEnd  Why = "session end"
	ByRestart     Why = "restart"
	ByFailover    Why = "failover"
	ByEviction    Why = "eviction"
	ByJump        Why = "jump"        // of the server's clock
	ByReplication Why = "replication" // on a member that follows another
	BySetup       Why = "setup"       // it was there when the history began
	ByServer      Why = "server"      // none of these is known to have
)
