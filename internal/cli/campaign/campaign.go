// Package campaign keeps a search's state in a file, so that it can be resumed
// after an interruption, or split over machines and joined again.
package campaign

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
)

// checkpointEvery bounds the work that a SIGKILL or a power cut repeats.
const checkpointEvery = 2 * time.Second

// unfinished is the Failure in the file of a shard that is running, or was killed.
const unfinished = "it was interrupted, or is still running"

// A Campaign is a search that is being kept in a folder.
type Campaign struct {
	file     File
	dir      string
	progress string       // the path of the file from which the search resumes
	lock     *flock.Flock // on progress, for as long as the search runs
	saved    time.Time    // of the last checkpoint
}

// Options say which earlier search a campaign may go on from.
type Options struct {
	// SeedChosen says that the user chose the seed. Otherwise the earlier search's is taken.
	SeedChosen bool
	// Afresh goes on from none.
	Afresh bool
	// Lock tells apart locks that have one name, and the releases of their servers.
	Lock []string
}

// Open returns the campaign for a search, and sets cfg to go on from wherever
// the same search last stopped in dir, unless another process is running it. The caller
// must call Close.
func Open(dir string, p search.Protocol, cfg *search.Config, options Options) (*Campaign, error) {
	c := &Campaign{dir: dir, saved: time.Now(), file: File{Version: version, Terms: termsOf(p, *cfg), Shard: cfg.Shard}}
	if err := c.claim(c.key(options)); err != nil {
		return nil, err
	}
	earlier, err := Read(c.progress)
	switch {
	case options.Afresh:
	case err == nil:
		c.file = earlier
	case !errors.Is(err, fs.ErrNotExist):
		c.Close()
		return nil, fmt.Errorf("%w. Delete that file to start again", err)
	}
	cfg.Seed, cfg.Resume = c.file.Seed, &c.file.State
	return c, nil
}

// key starts the name of the progress file of every search that c may resume.
func (c *Campaign) key(options Options) string {
	terms := c.file.Terms
	if !options.SeedChosen {
		terms.Seed = 0
	}
	text := fmt.Append(nil, terms, terms.Kinds == nil, c.file.Shard)
	if options.SeedChosen && terms.Seed == 0 {
		text = append(text, " chosen"...)
	}
	text = append(text, strings.Join(options.Lock, " ")...)
	return report.Name("progress", terms.Protocol, fmt.Sprintf("%.4x", sha256.Sum256(text)))
}

// claim locks a progress file that no running search has: one that is there
// already if it can, and else the first of key, key-2, key-3 and so on.
func (c *Campaign) claim(key string) error {
	if err := os.MkdirAll(c.dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if !isJSON || !strings.HasPrefix(name, key) {
			continue
		}
		locked, err := c.tryLock(name)
		if locked || err != nil {
			return err
		}
	}
	name := key
	for n := 2; ; n++ {
		locked, err := c.tryLock(name)
		if locked || err != nil {
			return err
		}
		name = fmt.Sprintf("%s-%d", key, n)
	}
}

// tryLock takes the progress file of that name, unless another search has it. The
// lock is on a separate file, since each checkpoint replaces the progress file.
func (c *Campaign) tryLock(name string) (locked bool, err error) {
	lock := flock.New(filepath.Join(c.dir, "."+name+".lock"))
	locked, err = lock.TryLock()
	if locked {
		c.lock = lock
		c.progress = filepath.Join(c.dir, name+".json")
	}
	return locked, err
}

// Close lets another process resume the search.
func (c *Campaign) Close() {
	_ = os.Remove(c.lock.Path())
	_ = c.lock.Close()
}

// ShardFile is the file for Merge, or empty for a search that is not a shard.
func (c *Campaign) ShardFile() string {
	shard := c.file.Shard
	if shard.Of == 0 {
		return ""
	}
	return filepath.Join(c.dir, report.Name("shard", fmt.Sprint(shard.Index), "of", fmt.Sprint(shard.Of), c.file.Protocol)+".json")
}

// Begin marks a shard as unfinished before its first case, so that Merge never
// takes an earlier result for this one's. That result is kept under another name.
func (c *Campaign) Begin() error {
	path := c.ShardFile()
	if path == "" {
		return nil
	}
	old, err := Read(path)
	resumed := c.file.State.Tally.Cases > 0 && old.sameSearch(c.file)
	if err == nil && old.State.Tally.Cases > 0 && !resumed {
		if err := c.setAside(path); err != nil {
			return err
		}
	}
	// If the disk is full, no file is better than a stale one.
	err = os.Remove(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.writeShard(unfinished)
}

// setAside renames a shard file to the first free name that starts with "earlier".
func (c *Campaign) setAside(path string) error {
	for n := 1; ; n++ {
		aside := filepath.Join(c.dir, fmt.Sprintf("earlier-%d-%s", n, filepath.Base(path)))
		if _, err := os.Lstat(aside); err != nil {
			return os.Rename(path, aside)
		}
	}
}

// Checkpoint saves the state if it has not been saved for a while.
func (c *Campaign) Checkpoint() error {
	if time.Since(c.saved) < checkpointEvery {
		return nil
	}
	return c.save(unfinished)
}

// End saves the state of a search that has stopped. failure is why it stopped
// early, or nil.
func (c *Campaign) End(failure error) error {
	if failure != nil {
		return c.save(failure.Error())
	}
	return c.save("")
}

func (c *Campaign) save(failure string) (err error) {
	c.saved = time.Now()
	if c.file.State.Tally.Cases > 0 {
		err = write(c.progress, c.file)
	}
	return errors.Join(err, c.writeShard(failure))
}

func (c *Campaign) writeShard(failure string) error {
	if c.ShardFile() == "" {
		return nil
	}
	result := c.file
	result.Failure, result.State.Lanes = failure, nil
	return write(c.ShardFile(), result)
}

// Forget removes the progress of a search whose result has been delivered.
func (c *Campaign) Forget() error { return os.RemoveAll(c.progress) }
