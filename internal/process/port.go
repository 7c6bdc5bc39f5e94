package process

import (
	"errors"
	"os"
	"sync/atomic"
)

// Ports come from below the ephemeral range, where no outgoing connection can
// take one before its server listens.
const (
	firstPort = 12000
	portCount = 20000
)

var portsTried atomic.Int64

// FreePort returns a loopback TCP port that nothing is using. Successive calls
// give different ports, and each process starts in a different place. Another
// program may still take the port first, so a server that fails to listen should
// be tried again on a new one.
func FreePort() (int, error) {
	const spread = 7919 // a prime, so that processes whose ids are close start far apart
	for range portCount {
		port := firstPort + int((int64(os.Getpid())*spread+portsTried.Add(1))%portCount)
		if canBind(port) {
			return port, nil
		}
	}
	return 0, errors.New("no loopback port is free")
}
