package etcd

// Everything that touches etcd's unexported parts is in this file. A user's go.mod
// may select a later etcd, so each part is checked before any client connects: the
// linked variable before the first case, and the fields whenever a member starts.
// The tests in reachin_test.go check that the parts still mean what we assume.

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/xiang90/probing"
	"go.etcd.io/etcd/api/v3/version"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

// watchNeverDone is the Done channel of the context under every watch stream.
// Nothing closes it, but it was made outside the bubble, so a select on it
// would freeze simulated time. A nil channel means the same and does not.
//
//go:linkname watchNeverDone go.etcd.io/etcd/client/v3.valCtxCh
var watchNeverDone chan struct{}

// foundWatchChannel is false if clientv3 no longer has that variable, in which
// case the linker leaves ours nil.
var foundWatchChannel = watchNeverDone != nil

// This is done before any client can be reading the variable.
func init() { watchNeverDone = nil }

var configureOnce = sync.OnceValue(configure)

// configure fits etcd's process-wide settings to servers that live for one case.
func configure() error {
	if !foundWatchChannel {
		return unsupported(errors.New("clientv3 has no valCtxCh"))
	}
	// The defaults reserve 64 MB of disk and 10 GB of address space a member.
	wal.SegmentSizeBytes = 64 << 10
	backend.InitialMmapSize = 1 << 20
	return nil
}

// unsupported blames the release of etcd that is linked in.
func unsupported(cause error) error {
	return fmt.Errorf("this release of locksim cannot drive etcd %s (%w): use the etcd release in locksim's go.mod",
		version.Version, cause)
}

// internals are the unexported parts of one running member.
type internals struct {
	lessor    lease.Lessor
	lessorMu  *sync.RWMutex
	expired   *chan []*lease.Lease
	ticker    *time.Ticker
	transport *rafthttp.Transport
	trippers  [3]*http.RoundTripper
	probers   [2]*probing.Prober
}

// reachInto finds a member's internals, and fails if any is missing or of another type.
func reachInto(s *etcdserver.EtcdServer) (*internals, error) {
	var (
		in        internals
		lessor    *lease.Lessor
		ticker    **time.Ticker
		transport **rafthttp.Transport
	)
	root := reflect.ValueOf(s)
	err := errors.Join(
		find(&lessor, root, "lessor"),
		find(&in.lessorMu, root, "lessor", "mu"),
		find(&in.expired, root, "lessor", "expiredC"),
		find(&ticker, root, "r", "ticker"),
		find(&transport, root, "r", "transport"),
		find(&in.trippers[0], root, "peerRt"),
		find(&in.trippers[1], root, "r", "transport", "streamRt"),
		find(&in.trippers[2], root, "r", "transport", "pipelineRt"),
		find(&in.probers[0], root, "r", "transport", "streamProber"),
		find(&in.probers[1], root, "r", "transport", "pipelineProber"),
	)
	if err != nil {
		return nil, unsupported(err)
	}
	in.lessor, in.ticker, in.transport = *lessor, *ticker, *transport
	return &in, nil
}

// find points *to at the field that path leads to from v. If the field is an
// interface that holds a T, it points at a copy of that T.
func find[T any](to **T, v reflect.Value, path ...string) error {
	for _, name := range path {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct || !v.FieldByName(name).IsValid() {
			return fmt.Errorf("it has no field %v", path)
		}
		field := v.FieldByName(name)
		v = reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
	}
	field, ok := reflect.TypeAssert[*T](v.Addr())
	if ok {
		*to = field
		return nil
	}
	held, ok := reflect.TypeAssert[T](v)
	if ok {
		*to = &held
		return nil
	}
	return fmt.Errorf("its field %v is a %s, not a %s", path, v.Type(), reflect.TypeFor[T]())
}

// divertExpired puts the caller between the lessor, which finds the leases that
// have run out, and the server, which revokes them.
func (in *internals) divertExpired() (found <-chan []*lease.Lease, revoke chan<- []*lease.Lease) {
	in.lessorMu.Lock()
	defer in.lessorMu.Unlock()
	revoke = *in.expired
	*in.expired = make(chan []*lease.Lease, cap(revoke))
	return *in.expired, revoke
}

// divertPeers sends all that the member says to its peers through to, except
// the probes that only feed its metrics, which go through probes. The member
// must have no peers at the time, or their goroutines would race with this.
func (in *internals) divertPeers(to, probes http.RoundTripper) {
	for _, tripper := range in.trippers {
		*tripper = to
	}
	for _, prober := range in.probers {
		*prober = probing.NewProber(probes)
	}
}
