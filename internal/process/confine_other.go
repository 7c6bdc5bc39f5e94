//go:build !linux

package process

import "slices"

func confineThread(Network) error { return nil }

// confineCommand runs a command under macOS's sandbox, on the only other system that can start one.
func confineCommand(spec forkSpec) forkSpec {
	const loopbackOnly = `(version 1) (allow default) (deny network-outbound) (allow network-outbound (remote ip "localhost:*"))`
	if spec.network != AnyNetwork {
		spec.argv = slices.Concat([]string{"/usr/bin/sandbox-exec", "-p", loopbackOnly}, spec.argv)
	}
	return spec
}
