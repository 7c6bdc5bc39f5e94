//go:build unix

package zkserver

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	_ "github.com/locksim/locksim/internal/engine/goruntime/rebuild/auto"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/schedule"
)

// runCase runs a case whose lock asks the server for a session, and is then always granted.
func runCase(t *testing.T, spec driver.Spec, setup func()) error {
	p := engine.Protocol{
		Servers: []driver.Driver{Stock}, Workers: 1,
		Setup: func(*engine.Node) error {
			setup()
			return nil
		},
		Open: func(node *engine.Node) (*engine.Handle, error) {
			acquire := func(ctx context.Context) (engine.Grant, error) {
				conn, err := node.Dial(ctx, node.AddrOf(name))
				if err == nil {
					node.Cleanup(conn.Close)
					_, err = conn.Write(connectRequest(Stock.timing.minSession))
					time.Sleep(10 * time.Millisecond) // for the request to leave
				}
				return engine.Grant{}, err
			}
			return &engine.Handle{Acquire: acquire, Release: func(context.Context) error { return nil }}, nil
		},
	}
	_, err := engine.Run(t.Context(), p, schedule.Schedule{Clients: 1, Cluster: spec.Cluster}, engine.Options{Wall: spec.Wall})
	return err
}

// nextJVM returns one of the processes that will serve the next case of that spec.
// From now on it counts as frozen after a short silence.
func nextJVM(t *testing.T, spec driver.Spec) *process.Process {
	const silenceLimit = 2 * time.Second
	server, err := Stock.Prepare(t.Context(), spec)
	require.NoError(t, err)
	if s, ok := server.(*simulated); ok {
		s.launcher.stdout.Limit = silenceLimit
		return s.launcher.process
	}
	m := server.(*wallClock).instance.members[0]
	m.mu.Lock()
	defer m.mu.Unlock()
	m.silenceLimit = silenceLimit
	return m.process
}

func TestAJVMThatFailsIsReportedOnceAndThenReplaced(t *testing.T) {
	installed(t)
	for clock, spec := range map[string]driver.Spec{"simulated": {}, "wall": {Wall: true}} {
		t.Run(clock, func(t *testing.T) {
			first := nextJVM(t, spec)
			require.NoError(t, runCase(t, spec, func() {}))
			require.Same(t, first, nextJVM(t, spec), "a case that has finished must release its JVM")
			first.Kill()
			assert.Regexp(t, `zookeeper, between two cases: .*java died \(signal: killed\); its log`, runCase(t, spec, func() {}))

			jvm := nextJVM(t, spec)
			err := runCase(t, spec, func() { assert.NoError(t, jvm.Signal(syscall.SIGSTOP)) })
			require.ErrorContains(t, err, "java: frozen: no answer in 2s; its log")

			assert.NoError(t, runCase(t, spec, func() {}))
		})
	}
}

func TestEveryPortOfAStockEnsembleRefusesAClientWithoutOurCertificate(t *testing.T) {
	s, err := startWallClock(t.Context(), installed(t), ensembleSize, Stock.timing, time.Minute)
	require.NoError(t, err)
	defer s.Discard()
	c, err := s.await(t.Context(), status.healthy)
	require.NoError(t, err)
	leader := s.members[c.leaders[0]]
	proxy, err := s.proxy.newRoute()
	require.NoError(t, err)
	go s.proxy.serve(proxy.quorum, leader, leader, leader.quorum, "")

	// The other client trusts our certificate, and shows one of its own or none.
	dir, err := process.NewDir()
	require.NoError(t, err)
	defer func() { assert.NoError(t, dir.Remove()) }()
	forged, err := newCertificate(dir)
	require.NoError(t, err)
	forged.RootCAs = leader.tls.RootCAs
	anonymous := forged.Clone()
	anonymous.Certificates = nil

	for _, port := range []int{leader.client, leader.quorum, leader.election, portOf(proxy.quorum)} {
		for config, admitted := range map[*tls.Config]bool{leader.tls: true, forged: false, anonymous: false} {
			config = config.Clone()
			config.MaxVersion = tls.VersionTLS12 // the last in which a client is told during the handshake
			conn, err := tls.Dial("tcp", loopback(port), config)
			assert.Equal(t, admitted, err == nil, "port %d: %v", port, err)
			if err == nil {
				_ = conn.Close()
			}
		}
	}

	plain, err := net.Dial("tcp", loopback(leader.client))
	require.NoError(t, err)
	defer plain.Close()
	_, err = plain.Write(connectRequest(Stock.timing.minSession))
	require.NoError(t, err)
	answer, _ := io.ReadAll(plain)
	assert.Zero(t, new(handshake).session(answer))
}
