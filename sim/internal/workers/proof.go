package workers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/trace"
)

// A sample is a traced job, and the lock's conduct when the test's own process ran it.
type sample struct {
	job     search.Job
	conduct []string
}

// conduct is a traced case's history, and each of the lock's requests with the code that sent it. The history alone is too little,
// since two locks may differ only in a script. Answers and handshakes are left out, as they can name a server's process or connection.
func conduct(c search.Case) []string {
	lines := []string{c.Digest}
	for _, m := range c.Trace.Messages {
		if m.Kind == trace.Command || m.Kind == trace.Query {
			lines = append(lines, fmt.Sprint(m.Node, m.Text, m.Source))
		}
	}
	return lines
}

var errDiffers = errors.New("a case did not go the same way in another process")

// prove returns an error unless the lock's conduct in w is that of each sample.
func (w *worker) prove(ctx context.Context, protocol string, samples []sample) error {
	for i, s := range samples {
		c, err := w.run(ctx, protocol, s.job)
		printed := errors.Is(err, errPrints)
		switch {
		case printed && i > 0: // what came before the first one's end may be the set-up's
			return err
		case err != nil && !printed:
			return fmt.Errorf("the test did not run in another process: %w", err)
		case !slices.Equal(conduct(c), s.conduct):
			return errDiffers
		}
	}
	return nil
}
