package sim

import (
	"cmp"
	"context"
	"errors"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/process/client"
)

// Exec returns the protocol of a lock in any language. Each node is a process that the shell command
// starts, in the present folder and environment: an adapter, as docs/any-language.md describes.
//
// Exec runs the command once, and fills in the fields that the adapter declares. You may change
// them, and add a Setup, a Resource or an AcquireAll in Go. Open must stay nil. If the command fails, so does
// whatever is given the protocol.
func Exec(command string, servers ...Server) Protocol {
	program, err := client.New(command)
	var d client.Declaration
	if err == nil {
		d, err = program.Declare(context.Background())
	}
	p := Protocol{
		Name: client.NamePrefix + cmp.Or(d.Name, "adapter"), Servers: servers,
		TTL: d.TTL, FineTTL: d.FineTTL, ReliableRelease: d.ReliableRelease, ReleaseOnce: d.ReleaseOnce,
		Workers: d.Workers, Permits: d.Permits, Fence: Fence(d.Fence), Promises: d.Promises,
		adapter: &adapter{program, d.Setup, err},
	}
	if d.Sessions {
		p.Lease = Session
	} else if d.Renewed {
		p.Lease = Renewed
	}
	return p
}

// An adapter is what a Protocol from Exec has in place of Open.
type adapter struct {
	program client.Program
	setsUp  bool
	err     error // why it could not be started
}

// lower has p's nodes run as a's processes.
func (a *adapter) lower(p *engine.Protocol) {
	p.Program, p.Invalid, p.Unpatched = a.program, a.err, engine.ErrNeedsNoPatch
	if p.Open != nil || p.ShareHandle {
		p.Invalid = errors.New("a protocol from Exec can have neither Open nor ShareHandle")
	}
	p.Open = func(n *engine.Node) (*engine.Handle, error) { return n.Child().Open(n) }
	if !a.setsUp {
		return
	}
	first := p.Setup
	p.Setup = func(n *engine.Node) error {
		if first != nil {
			if err := first(n); err != nil {
				return err
			}
		}
		return n.Child().Setup(n)
	}
}
