package history

// A holdDepth counts the acquires of one hold that have had no release. It is
// above one after a re-entry, and the hold ends when it falls to zero.
type holdDepth int

// enter counts an acquire.
func (d *holdDepth) enter() { *d++ }

// leave counts a release. The release of a hold that has ended changes nothing.
func (d *holdDepth) leave() { *d = max(*d-1, 0) }
