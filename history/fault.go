package history

// The kinds of fault that locksim injects, as [Op.Fault] names them. A history
// may name any other kind too, which a story then reports and does not interpret.
const (
	FaultPause     = "pause"     // the node does nothing, and its traffic waits
	FaultOverrun   = "overrun"   // the work takes longer than the TTL
	FaultCrash     = "crash"     // the node stops for good
	FaultSkew      = "skew"      // the node's wall clock steps or drifts
	FaultJump      = "jump"      // a server's wall clock steps
	FaultDelay     = "delay"     // one request or reply is held, then delivered
	FaultReset     = "reset"     // a connection breaks
	FaultPartition = "partition" // a link drops packets, or refuses connections
	FaultCancel    = "cancel"    // a call's context is cancelled part-way
	FaultReject    = "reject"    // a server answers a node's requests with an error
	FaultCompact   = "compact"   // a server discards the history that a watch starts from
	FaultEvict     = "evict"     // other tenants fill a server's memory, and it evicts keys
	FaultStall     = "stall"     // a server stops for a while
	FaultRestart   = "restart"   // a server is killed and started again
	FaultFailover  = "failover"  // a cluster loses its leader or primary
)

// faultNemesis is the kind of every fault in a Jepsen history.
const faultNemesis = "nemesis"
