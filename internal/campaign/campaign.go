// Package campaign keeps a search's state in a file, so that it can be resumed
// after an interruption, or split over machines and joined again.
package campaign

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/locksim/locksim/internal/artifact"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

const (
	version     = 1
	maxFileSize = 256 << 20
	// checkpointEvery bounds the work that a SIGKILL or a power cut repeats.
	checkpointEvery = 2 * time.Second
)

// A File is one protocol's search, or one shard of it.
type File struct {
	Version int `json:"version"`
	Terms
	Shard search.Shard `json:"shard"`
	State search.State `json:"state"`
	// Failure is why a shard stopped before its end.
	Failure string `json:"failure,omitempty"`
}

// Terms are what must be equal for two files to be parts of one search.
type Terms struct {
	Protocol string `json:"protocol"`
	search.Plan
	Cases int           `json:"cases"`
	Time  time.Duration `json:"time"`
	// Generator changes when a release draws other schedules from the same seed.
	Generator string `json:"generator"`
}

func termsOf(p engine.Protocol, cfg search.Config) Terms {
	sample := cfg.Plan
	sample.Seed = 0
	schedules, hash := search.Schedules(p, sample), sha256.New()
	for number := 1; number <= 20; number++ {
		fmt.Fprint(hash, schedules(number))
	}
	return Terms{p.Name, cfg.Plan, cfg.Cases, cfg.Time, fmt.Sprintf("%.6x", hash.Sum(nil))}
}

// A Campaign is a search that is being kept in a folder.
type Campaign struct {
	file     File
	dir      string
	progress string
	saved    time.Time
}

// Open returns the campaign for a search, and sets cfg to go on from wherever
// the same search last stopped in dir. If the seed was not chosen by the user,
// the earlier search's is taken.
func Open(dir string, p engine.Protocol, cfg *search.Config, seedChosen bool) (*Campaign, error) {
	c := &Campaign{dir: dir, saved: time.Now(), file: File{Version: version, Terms: termsOf(p, *cfg), Shard: cfg.Shard}}
	key := c.file.Terms
	if !seedChosen {
		key.Seed = 0
	}
	sum := sha256.Sum256(fmt.Append(nil, key, key.Kinds == nil, cfg.Shard))
	c.progress = filepath.Join(dir, artifact.Name("progress", p.Name, fmt.Sprintf("%.4x", sum))+".json")
	if earlier, err := Read(c.progress); err == nil {
		c.file = earlier
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w. Delete that file to start again", err)
	}
	cfg.Seed, cfg.Resume = c.file.Seed, &c.file.State
	return c, nil
}

// Tick saves the state if it has not been saved for a while.
func (c *Campaign) Tick() error {
	if time.Since(c.saved) < checkpointEvery {
		return nil
	}
	return c.Save()
}

// Save saves the state.
func (c *Campaign) Save() error {
	if c.file.State.Tally.Cases == 0 {
		return nil
	}
	c.saved = time.Now()
	return write(c.progress, c.file)
}

// Finish forgets the progress of a search, unless a failure cut it short: hours
// of cases must not be lost to a server that died once. A shard leaves its
// result for Merge, with that failure, and returns the path.
func (c *Campaign) Finish(failure error) (path string, err error) {
	if shard := c.file.Shard; shard.Of > 0 {
		result := c.file
		if failure != nil {
			result.Failure = failure.Error()
		}
		path = filepath.Join(c.dir, artifact.Name("shard", fmt.Sprint(shard.Index), "of", fmt.Sprint(shard.Of), c.file.Protocol)+".json")
		if err := write(path, result); err != nil {
			return "", err
		}
	}
	if failure != nil && c.file.State.Tally.Cases > 0 {
		return path, nil
	}
	return path, os.RemoveAll(c.progress)
}

func write(path string, f File) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return artifact.Write(path, append(data, '\n'))
}

// Read reads a campaign's file. Its errors name the file.
func Read(path string) (f File, err error) {
	in, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if err != nil {
		return f, err
	}
	var head struct {
		Version  int
		Protocol string
	}
	switch err := json.Unmarshal(data, &head); {
	case len(data) > maxFileSize:
		return f, fmt.Errorf("%s is larger than %d MiB, the limit", path, maxFileSize>>20)
	case err != nil:
		return f, fmt.Errorf("%s is damaged, or is not JSON: %w", path, err)
	case head.Version > version:
		return f, fmt.Errorf("%s is version %d, and this locksim reads up to version %d: upgrade it", path, head.Version, version)
	case head.Protocol == "":
		return f, fmt.Errorf("%s is not one of the shard-*.json files that simrun run --shard writes into its --out folder", path)
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return f, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return f, nil
}
