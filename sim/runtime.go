package sim

// A test that imports sim runs on the patched Go runtime, where it can be rebuilt with it.
import _ "github.com/locksim/locksim/internal/engine/goruntime/rebuild/auto" // its init moves a test onto the patched runtime
