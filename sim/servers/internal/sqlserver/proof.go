package sqlserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/locksim/locksim/internal/process/barrier"
)

// proofSleep, in seconds, is longer than the barrier waits on real time.
const proofSleep = 40

// proveClock checks that the server tells the simulated time, and that a timed wait
// takes just as much of it as it should.
func (in *instance) proveClock() error {
	err := in.checkClock(in.admin, in.stepper.Wall())
	if err == nil {
		err = in.checkSleep()
	}
	if err == nil && in.NeedsBackgroundTimer {
		err = in.checkBackgroundTimer()
	}
	if err == nil {
		return nil
	}
	in.stepper.CancelOpen()
	if err := in.checkHealth(); err != nil {
		return err
	}
	return in.Program.Refuse(fmt.Sprintf("%s (%s) does not follow simulated time (%v), so it can run only on the wall clock",
		in.program, in.release, err))
}

func (in *instance) checkSleep() error {
	db := sql.OpenDB(in.Admin(in.dialSoleClient))
	want := in.stepper.Wall().Add(proofSleep * time.Second)
	_, err := db.Exec(fmt.Sprintf(in.Sleep, proofSleep))
	if err == nil {
		err = in.checkClock(db, want)
	}
	return errors.Join(err, db.Close())
}

func (in *instance) checkBackgroundTimer() error {
	found, err := in.stepper.HasBackgroundTimer()
	if err == nil && !found {
		return errors.New("the thread that times its lock waits was not found")
	}
	return err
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

func (in *instance) dialSoleClient(context.Context) (net.Conn, error) {
	conn, err := in.stepper.Open()
	return stream{ReadWriteCloser: soleClient{in.stepper, conn}}, err
}

// A soleClient is the server's only connection, outside a case. While it reads,
// simulated time skips from timer to timer.
type soleClient struct {
	stepper *barrier.Stepper
	conn    *barrier.Conn
}

func (c soleClient) Write(b []byte) (int, error) {
	c.conn.Send(b)
	return len(b), nil
}

func (c soleClient) Read(b []byte) (int, error) {
	err := c.stepper.Settle()
	for err == nil && len(c.conn.Output) == 0 {
		var fired bool
		fired, err = c.stepper.SkipToTimer()
		if !fired || c.conn.Ended() {
			return 0, io.EOF
		}
	}
	n := copy(b, c.conn.Output)
	c.conn.Output = c.conn.Output[n:]
	return n, err
}

func (c soleClient) Close() error {
	c.conn.Close()
	return c.stepper.Settle()
}
