package planted_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// A small client with a pool of its own. Bug: a connection whose read timed out goes back to
// the pool, so each later command on it reads the reply to the one before.
func unreadReply(fixed bool) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{redis.Server()}, Open: func(n *sim.Node) (sim.Lock, error) {
		return &pooled{n: n, idle: make(chan *wire, 2), fixed: fixed}, nil
	}}
}

type wire struct {
	net.Conn
	replies *bufio.Reader
}

type pooled struct {
	n     *sim.Node
	idle  chan *wire
	owner string
	fixed bool
}

func (l *pooled) get(ctx context.Context) (*wire, error) {
	select {
	case w := <-l.idle:
		return w, nil
	default:
	}
	c, err := l.n.Dial(ctx, "tcp", l.n.Addr(0))
	if err != nil {
		return nil, err
	}
	l.n.Cleanup(func() error { c.Close(); return nil })
	return &wire{c, bufio.NewReader(c)}, nil
}

func (l *pooled) put(w *wire, err error) {
	reused := !l.fixed && errors.Is(err, os.ErrDeadlineExceeded)
	if err == nil || reused {
		select {
		case l.idle <- w:
			return
		default:
		}
	}
	w.Close()
}

// eval runs a script, and turns an answer of 0 into no.
func (l *pooled) eval(ctx context.Context, script, owner string, no error) error {
	ctx, cancel := context.WithTimeout(ctx, l.n.TTL()/3)
	defer cancel()
	w, err := l.get(ctx)
	if err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	_ = w.SetDeadline(deadline)
	request := []byte("*6\r\n")
	for _, arg := range []string{"EVAL", script, "1", "lock:" + l.n.LockName(), owner, strconv.FormatInt(l.n.TTL().Milliseconds(), 10)} {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	var reply string
	if _, err = w.Write(request); err == nil {
		reply, err = w.replies.ReadString('\n')
	}
	l.put(w, err)
	switch {
	case err != nil:
		return err
	case reply == ":0\r\n":
		return no
	case reply == ":1\r\n":
		return nil
	}
	return fmt.Errorf("redis: %s", strings.TrimSpace(reply))
}

// lease runs a script that starts or extends owner's lease.
func (l *pooled) lease(ctx context.Context, script, owner string, no error) (sim.Grant, error) {
	until := time.Now().Add(l.n.TTL() - time.Millisecond)
	if err := l.eval(ctx, script, owner, no); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Until: until}, nil
}

// tidy removes the key that a call with no answer may have left.
func (l *pooled) tidy(owner string, err error) {
	if unknown(err) {
		retry.InBackground(l.n, func(ctx context.Context) error { return l.eval(ctx, removeLua, owner, nil) })
	}
}

func (l *pooled) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		l.owner = retry.AttemptID(l.n)
		g, err := l.lease(ctx, takeLua, l.owner, sim.ErrBusy)
		l.tidy(l.owner, err)
		return g, err
	})
}

func (l *pooled) Renew(ctx context.Context) (sim.Grant, error) {
	return l.lease(ctx, extendLua, l.owner, sim.ErrNotHeld)
}

func (l *pooled) Release(ctx context.Context) error {
	err := l.eval(ctx, removeLua, l.owner, sim.ErrNotHeld)
	l.tidy(l.owner, err)
	return err
}
