// Package workload gives the protected resource a story: orders counted, stock
// sold, money moved or documents edited. The resource itself holds only a
// version number; Versions knows what each version stands for.
package workload

import "slices"

// A story is one workload. Its contents are text, as a store would hold them.
type story interface {
	// first is the content before any write, when holds writes may follow.
	first(holds int) string
	// next applies an edit, or reports false if the client would not write.
	next(content string, e edit) (string, bool)
	// show is the content in a few words.
	show(content string) string
	// damage compares the last content with the edits that were made, of which
	// at least one was lost.
	damage(lock, first, last string, made []edit) string
}

type edit struct {
	version int64
	client  string
}

var stories = map[string]story{"counter": counter{}, "inventory": inventory{}, "transfer": transfer{}, "upload": upload{}}

// Names lists the workloads, the default first.
func Names() []string { return []string{"counter", "inventory", "transfer", "upload"} }

// Locks returns the lock names that a workload uses. The first is the default.
func Locks(name string) []string {
	if name == "upload" {
		return []string{"index.xml", "prices.xml", "terms.xml"}
	}
	return []string{"lock"}
}

// A Versions is every version of one lock's resource.
type Versions struct {
	story    story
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
	story := stories[name]
	return &Versions{story: story, lock: lock, versions: map[int64]version{0: {content: story.first(holds)}}}
}

// Edit makes a new version from the one that client read. It reports false if
// there is nothing to do, as when the stock is sold out.
func (l *Versions) Edit(client string, read int64) (int64, bool) {
	e := edit{int64(len(l.versions)), client}
	from, known := l.versions[read]
	if !known {
		return 0, false
	}
	content, ok := l.story.next(from.content, e)
	if ok {
		l.versions[e.version] = version{e, content, read}
	}
	return e.version, ok
}

// Acknowledge notes that the resource accepted a version.
func (l *Versions) Acknowledge(v int64) { l.acked = append(l.acked, v) }

// Show says what a version stands for, or nothing if nobody wrote it.
func (l *Versions) Show(v int64) string {
	if version, known := l.versions[v]; known {
		return l.story.show(version.content)
	}
	return ""
}

// Damage says what was lost, if the resource ends at version last. It is empty
// if last descends from every acknowledged version.
func (l *Versions) Damage(last int64) string {
	if _, known := l.versions[last]; !known {
		return ""
	}
	kept := l.ancestry(last)
	made := l.ancestry(append(slices.Clone(l.acked), last)...)
	if len(made) == len(kept) {
		return ""
	}
	return l.story.damage(l.lock, l.versions[0].content, l.versions[last].content, made)
}

// ancestry returns, oldest first, the edits that the given versions contain.
// A version that somebody read was written, whatever its writer was told.
func (l *Versions) ancestry(tips ...int64) []edit {
	seen := make([]bool, len(l.versions))
	for _, v := range tips {
		for ; v != 0 && !seen[v]; v = l.versions[v].parent {
			seen[v] = true
		}
	}
	var edits []edit
	for v, in := range seen {
		if in {
			edits = append(edits, l.versions[int64(v)].edit)
		}
	}
	return edits
}
