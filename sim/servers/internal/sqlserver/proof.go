package sqlserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// proofSleep is longer than any wait that the barrier would sit through.
const proofSleep = 40

// prove checks that the server tells the simulated time, and that a timed wait
// takes just as much of it as it should.
func (in *instance) prove() error {
	err := in.checkClock(in.admin, in.wall)
	if err == nil {
		db := sql.OpenDB(in.Admin(in.dialAlone))
		want := in.wall.Add(proofSleep * time.Second)
		if _, err = db.Exec(fmt.Sprintf(in.Sleep, proofSleep)); err == nil {
			err = in.checkClock(db, want)
		}
		err = errors.Join(err, db.Close())
	}
	if err == nil {
		return nil
	}
	in.stepper.table.withdraw()
	if died := in.checkHealth(); died != nil {
		return died
	}
	return in.Program.Refuse(fmt.Sprintf("%s does not follow simulated time (%v), so it can run only on the wall clock", in.program, err))
}

func (in *instance) checkClock(db *sql.DB, want time.Time) error {
	var seconds int64
	if err := db.QueryRow(in.Clock).Scan(&seconds); err != nil {
		return err
	}
	if seconds != want.Unix() {
		return fmt.Errorf("its clock shows %v and not %v", time.Unix(seconds, 0).UTC(), want.UTC())
	}
	return nil
}

func (in *instance) dialAlone(context.Context) (net.Conn, error) {
	l, err := in.stepper.open()
	return stream{ReadWriteCloser: alone{in, l}}, err
}

// alone is the only client of a simulation in which time passes while it reads.
type alone struct {
	in   *instance
	link *link
}

func (a alone) Write(b []byte) (int, error) {
	a.link.unsent = append(a.link.unsent, b...)
	return len(b), nil
}

func (a alone) Read(b []byte) (int, error) {
	err := a.in.stepper.settle()
	for err == nil && len(a.link.heard) == 0 {
		var more bool
		if more, err = a.in.skipToTimer(); !more || a.link.ended {
			return 0, io.EOF
		}
	}
	n := copy(b, a.link.heard)
	a.link.heard = a.link.heard[n:]
	return n, err
}

func (a alone) Close() error {
	a.link.hangUp = true
	return a.in.stepper.settle()
}

// A stream is a net.Conn with no deadlines, for something that bounds its own waits.
type stream struct{ io.ReadWriteCloser }

func (stream) LocalAddr() net.Addr              { return &net.UnixAddr{Net: "unix"} }
func (stream) RemoteAddr() net.Addr             { return &net.UnixAddr{Net: "unix"} }
func (stream) SetDeadline(time.Time) error      { return nil }
func (stream) SetReadDeadline(time.Time) error  { return nil }
func (stream) SetWriteDeadline(time.Time) error { return nil }
