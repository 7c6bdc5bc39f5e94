package driver

// A Handle carries a Driver through the public API. sim.Server is defined as a
// Handle, so it has no method or field that a user could reach or implement.
type Handle struct{ driver Driver }

// Seal wraps d. A server package returns sim.Server(driver.Seal(d)).
func Seal(d Driver) Handle { return Handle{d} }

// Driver returns what Seal wrapped, or nil for the zero Handle.
func (h Handle) Driver() Driver { return h.driver }
