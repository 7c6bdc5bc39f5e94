// Package workload says what the protected resource stands for: orders counted,
// stock sold, money moved or documents edited. The resource itself holds only a
// version number, and [Versions] knows the content of each version.
package workload

import "slices"

// A workload is one use of the resource. Its contents are text, as a store would hold them.
type workload interface {
	// first is the content before any write. holds is the most writes that may follow.
	first(holds int) string
	// next applies an edit, or reports false if the client would not write.
	next(content string, e edit) (string, bool)
	// show is the content in a few words.
	show(content string) string
	// damage describes the impact of lost updates. It compares the last content
	// with the edits that were made, of which at least one was lost.
	damage(lock, first, last string, made []edit) string
}

// An edit is a client's change to the resource, and the version that it made.
type edit struct {
	version int64
	client  string
	amount  int // that it adds to an account, if it is one side of a transfer
}

var workloads = map[string]workload{"counter": counter{}, "inventory": inventory{}, Transfer: transfer{}, "upload": upload{}}

// Names lists the workloads, the default first.
func Names() []string { return []string{"counter", "inventory", Transfer, "upload"} }

// Transfer is the workload of a protocol that takes two locks at once.
const Transfer = "transfer"

// Accounts returns the lock names of such a protocol.
func Accounts() []string { return []string{"checking", "savings", "travel"} }

// Locks returns the lock names that a workload uses. The first is the default.
func Locks(name string) []string {
	if name == "upload" {
		return []string{"index.xml", "prices.xml", "terms.xml"}
	}
	return []string{"lock"}
}

// Versions holds every version of one lock's resource.
type Versions struct {
	workload workload
	lock     string
	versions map[int64]version
	acked    []int64
}

type version struct {
	edit
	content string
	parent  int64
}

// New returns the versions of a resource that may be written holds times.
func New(name, lock string, holds int) *Versions {
	w := workloads[name]
	return &Versions{workload: w, lock: lock, versions: map[int64]version{0: {content: w.first(holds)}}}
}

// Edit makes a new version from the one that client read. It reports false if
// there is nothing to do, as when the stock is sold out. amount is zero, unless the
// edit is one side of a transfer between two accounts.
func (vs *Versions) Edit(client string, read int64, amount int) (int64, bool) {
	e := edit{int64(len(vs.versions)), client, amount}
	from, known := vs.versions[read]
	if !known {
		return 0, false
	}
	content, ok := vs.workload.next(from.content, e)
	if ok {
		vs.versions[e.version] = version{e, content, read}
	}
	return e.version, ok
}

// Acknowledge notes that the resource accepted a version.
func (vs *Versions) Acknowledge(v int64) { vs.acked = append(vs.acked, v) }

// Show says what a version stands for, or nothing if nobody wrote it.
func (vs *Versions) Show(v int64) string {
	if version, known := vs.versions[v]; known {
		return vs.workload.show(version.content)
	}
	return ""
}

// Damage describes the impact of the updates that were lost, if the resource ends at
// version last. It is empty if last descends from every acknowledged version.
func (vs *Versions) Damage(last int64) string {
	if _, known := vs.versions[last]; !known {
		return ""
	}
	kept := vs.ancestry(last)
	made := vs.ancestry(append(slices.Clone(vs.acked), last)...)
	if len(made) == len(kept) {
		return ""
	}
	return vs.workload.damage(vs.lock, vs.versions[0].content, vs.versions[last].content, made)
}

// ancestry returns, oldest first, the edits that the given versions contain.
// A version that somebody read was written, whatever its writer was told.
func (vs *Versions) ancestry(tips ...int64) []edit {
	seen := make([]bool, len(vs.versions))
	for _, v := range tips {
		for ; v != 0 && !seen[v]; v = vs.versions[v].parent {
			seen[v] = true
		}
	}
	var edits []edit
	for v, in := range seen {
		if in {
			edits = append(edits, vs.versions[int64(v)].edit)
		}
	}
	return edits
}
