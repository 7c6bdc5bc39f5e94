package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/goruntime/rebuild"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// ProofCommand is the hidden command with which a rebuilt simrun proves its runtime.
const ProofCommand = "prove-runtime"

// Prove returns Passed if this program can run cases on the patched runtime, and otherwise prints why it cannot.
func (a *App) Prove() int {
	if err := goruntime.Check(); err != nil {
		fmt.Fprint(a.Stderr, err)
		return Undecided
	}
	return Passed
}

// A patchedBuild is simrun on the patched runtime. It is made when a case first needs it.
type patchedBuild struct {
	once sync.Once
	path string
	err  error
}

// patchedProgram returns the program whose worker processes run cases on the patched runtime.
func (a *App) patchedProgram(ctx context.Context) (string, error) {
	b := &a.patched
	b.once.Do(func() {
		b.path, b.err = rebuild.Self(ctx, func(line string) { fmt.Fprintln(a.Stderr, text.Safe(line)) })
		if b.err != nil {
			return
		}
		_, b.err = exec.CommandContext(ctx, b.path, ProofCommand).Output()
		failure, ran := errors.AsType[*exec.ExitError](b.err)
		if ran && len(failure.Stderr) > 0 {
			b.err = errors.New(string(bytes.TrimSpace(failure.Stderr)))
		}
	})
	return b.path, b.err
}

// withRuntime returns p, set to run on the patched runtime if it can use that and it can be had.
func (a *App) withRuntime(ctx context.Context, p search.Protocol) search.Protocol {
	if errors.Is(p.Unpatched, engine.ErrNeedsNoPatch) || goruntime.Off() {
		return p
	}
	_, err := a.patchedProgram(ctx)
	p.Unpatched = cmp.Or(goruntime.Setting(), err)
	return p
}
