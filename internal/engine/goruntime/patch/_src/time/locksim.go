package time

import "runtime"

// simZone returns the time zone of the caller's node, or nil.
func simZone() *Location {
	host, ok := runtime.SimHost().(interface{ Zone() *Location })
	if !ok {
		return nil
	}
	return host.Zone()
}
