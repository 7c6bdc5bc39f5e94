// Package auto moves a test that imports it onto the patched runtime, while the test's packages
// are being initialised. Those that come before it are initialised twice. It leaves any other program alone.
package auto

import (
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/goruntime/rebuild"
)

func init() {
	if err := rebuild.ReplaceTest(); err != nil {
		goruntime.SetAbsent(err)
	}
}
