package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/search"
)

// MaxShards is the most parts into which a search may be split.
const MaxShards = 10_000

// ValidShard reports whether s is one of the parts of a search that is split in at most MaxShards.
func ValidShard(s search.Shard) bool { return 1 <= s.Index && s.Index <= s.Of && s.Of <= MaxShards }

// A Merged is the shards of one protocol's search, joined.
type Merged struct {
	Terms
	State search.State
	// Gaps, if not nil, names the shards that are missing or that stopped early.
	Gaps error
}

// Merge joins the shard files among paths, which may be files or folders.
func Merge(paths []string) ([]Merged, error) {
	byProtocol := map[string][]File{}
	for _, root := range paths {
		found, err := shardFiles(root, true, map[string]bool{})
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			f, err := Read(path)
			if err != nil {
				return nil, err
			}
			if !ValidShard(f.Shard) {
				return nil, fmt.Errorf("%s is not from a run with --shard", path)
			}
			byProtocol[f.Protocol] = append(byProtocol[f.Protocol], f)
		}
	}
	if len(byProtocol) == 0 {
		return nil, fmt.Errorf("there is no shard-*.json file in %s", strings.Join(paths, ", "))
	}
	var merged []Merged
	for _, protocol := range slices.Sorted(maps.Keys(byProtocol)) {
		m, err := join(byProtocol[protocol])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", protocol, err)
		}
		merged = append(merged, m)
	}
	return merged, nil
}

// shardFiles returns the shards' files at or under path. It follows links, and
// takes what several of them lead to once. A file that the user named may have any name.
func shardFiles(path string, named bool, seen map[string]bool) ([]string, error) {
	name := filepath.Base(path)
	namedLikeShard := strings.HasPrefix(name, "shard-") && strings.HasSuffix(name, ".json")
	wanted := named || namedLikeShard
	info, err := os.Stat(path)
	if err != nil && wanted {
		return nil, err
	}
	isFolder := err == nil && info.IsDir()
	if !wanted && !isFolder {
		return nil, nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || seen[target] {
		return nil, err
	}
	seen[target] = true
	if !isFolder {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var found []string
	for _, entry := range entries {
		inside, entryErr := shardFiles(filepath.Join(path, entry.Name()), false, seen)
		found = append(found, inside...)
		err = cmp.Or(err, entryErr)
	}
	return found, err
}

// product leaves the releases out of a State's Server: "valkey 9.1.0, etcd 3.7.4" gives "valkey etcd".
func product(servers string) string {
	var names []string
	for server := range strings.SplitSeq(servers, ", ") {
		name, _, _ := strings.Cut(server, " ")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

// join adds up the shards of one protocol. It fails unless they are distinct parts of one search.
func join(files []File) (Merged, error) {
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	first := files[0]
	m := Merged{Terms: first.Terms, State: search.State{Triages: map[string]search.Triage{}}}
	present := map[int]bool{}
	for _, f := range files {
		index := f.Shard.Index
		if !f.sameSearch(first) {
			return m, fmt.Errorf("shards %d/%d and %d/%d are not from one search: their seeds, flags, settings or releases of locksim differ",
				first.Shard.Index, first.Shard.Of, index, f.Shard.Of)
		}
		if f.State.Server != "" && m.State.Server != "" && product(f.State.Server) != product(m.State.Server) {
			return m, fmt.Errorf("shard %d/%d ran on %s, and an earlier one on %s", index, f.Shard.Of, f.State.Server, m.State.Server)
		}
		if present[index] {
			return m, fmt.Errorf("shard %d/%d is given twice", index, f.Shard.Of)
		}
		present[index] = true
		m.State.Tally.Add(f.State.Tally)
		maps.Copy(m.State.Triages, f.State.Triages)
		m.State.Elapsed += f.State.Elapsed
		m.State.Server = cmp.Or(m.State.Server, f.State.Server)
		m.State.Empty = cmp.Or(m.State.Empty, f.State.Empty)
		shortfall := f.shortfall()
		if shortfall != "" {
			m.Gaps = errors.Join(m.Gaps, fmt.Errorf("shard %d/%d stopped early: %s", index, f.Shard.Of, shortfall))
		}
	}
	var missing []string
	for index := 1; index <= first.Shard.Of; index++ {
		if !present[index] {
			missing = append(missing, fmt.Sprintf("%d/%d", index, first.Shard.Of))
		}
	}
	if missing != nil {
		m.Gaps = errors.Join(fmt.Errorf("missing shard %s", strings.Join(missing, ", ")), m.Gaps)
	}
	return m, nil
}
