package redis

import (
	"crypto/subtle"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

var errNotTheReplica = errors.New("another program connected to the port that was meant for it")

// acceptReplica has the process dial us as its primary, and returns that connection.
// A replica can dial only TCP, where any local user could get in first and send
// the primary commands. So the caller must show the process's secret, or
// nothing that it sends is passed on.
func (p *instance) acceptReplica(port *process.Listener) (*process.Socket, error) {
	if _, err := p.do("CONFIG", "SET", "masterauth", p.secret); err != nil {
		return nil, err
	}
	if _, err := p.do("REPLICAOF", "127.0.0.1", strconv.Itoa(port.Port)); err != nil {
		return nil, err
	}
	socket, err := port.Accept()
	if err != nil {
		return nil, p.explain(err)
	}
	if err := p.authenticate(socket); err != nil {
		return nil, errors.Join(p.explain(err), socket.Close())
	}
	return socket, nil
}

// authenticate answers, in the primary's place, the two commands with which a replica begins.
func (p *instance) authenticate(socket *process.Socket) error {
	defer func(limit time.Duration) { socket.Limit = limit }(socket.Limit)
	stream := watchdog.NewStream(socket)
	for _, step := range []struct {
		command []byte
		reply   string
	}{
		{appendCommand(nil, "PING"), "+PONG\r\n"},
		{appendCommand(nil, "AUTH", p.secret), "+OK\r\n"},
	} {
		got := make([]byte, len(step.command))
		if _, err := io.ReadFull(stream, got); err != nil {
			return err
		}
		if subtle.ConstantTimeCompare(got, step.command) == 0 {
			return errNotTheReplica
		}
		if _, err := io.WriteString(stream, step.reply); err != nil {
			return err
		}
	}
	return nil
}
