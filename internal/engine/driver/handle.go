package driver

// A Handle carries a Driver through the public API. sim.Server is defined as a
// Handle, so it has no method or field that a user could reach or implement.
type Handle struct {
	driver Driver
	err    error
}

// Seal wraps d. A server package returns sim.Server(driver.Seal(d)).
func Seal(d Driver) Handle { return Handle{driver: d} }

// Driver returns what Seal wrapped, or nil for the zero Handle.
func (h Handle) Driver() Driver { return h.driver }

// Deploy is the function of that name for a Handle, which keeps the error for Err.
func (h Handle) Deploy(change Deployment) Handle {
	if h.driver == nil || h.err != nil {
		return h
	}
	deployed, err := Deploy(h.driver, change)
	if err != nil {
		return Handle{h.driver, err}
	}
	return Seal(deployed)
}

// Err returns why the Handle could not be deployed, or nil.
func (h Handle) Err() error { return h.err }
