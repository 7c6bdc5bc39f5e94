package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

const (
	version     = 4
	maxFileSize = 256 << 20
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
	// Topology and ServerConfig are the servers' deployment, as a schedule has it.
	Topology     string   `json:"topology,omitempty"`
	ServerConfig []string `json:"server_config,omitempty"`
	search.Plan
	Cases  int           `json:"cases"`
	Time   time.Duration `json:"time"`
	Finish int           `json:"finish,omitempty"`
	// Generator is the plan's search.Fingerprint.
	Generator string `json:"generator"`
	// Patched says that the cases ran on the patched runtime. PatchOff and PatchFailed
	// say that they could have, and that it was turned off or could not be had.
	Patched     bool `json:"patched,omitempty"`
	PatchOff    bool `json:"patch_off,omitempty"`
	PatchFailed bool `json:"patch_failed,omitempty"`
}

// Fallback returns why the cases ran without the patched runtime although they could have used it, or nil.
func (t Terms) Fallback() error {
	switch {
	case t.PatchOff:
		return goruntime.ErrOff
	case t.PatchFailed:
		return errors.New("the shards could not have it, and their own output says why")
	}
	return nil
}

// termsOf returns the terms of a search.
func termsOf(p search.Protocol, cfg search.Config) Terms {
	fallback := p.Fallback(cfg.Wall)
	off := errors.Is(fallback, goruntime.ErrOff)
	terms := Terms{
		Protocol: p.Name, Plan: cfg.Plan, Cases: cfg.Cases, Time: cfg.Time, Finish: cfg.Finish, Generator: search.Fingerprint(p, cfg.Plan),
		Patched: p.Patches(schedule.Schedule{}, cfg.Wall), PatchOff: off, PatchFailed: fallback != nil && !off,
	}
	if p.Protocol.Validate() == nil {
		terms.Topology, terms.ServerConfig = p.Deployment()
	}
	return terms
}

// sameSearch reports whether two files are parts of one search.
func (f File) sameSearch(other File) bool {
	return reflect.DeepEqual(f.Terms, other.Terms) && f.Shard.Of == other.Shard.Of
}

// shortfall says why f has not run all of its cases, or is empty if it has.
func (f File) shortfall() string {
	ran, share := f.State.Tally.Cases, f.Shard.Share(f.Cases)
	allCases := f.Cases > 0 && ran >= share && f.Finish == 0
	allTime := f.Time > 0 && f.State.Elapsed >= f.Time
	switch {
	case f.Failure != "":
		return f.Failure
	case allCases || allTime || f.State.Ended:
		return ""
	case f.Finish > 0:
		return fmt.Sprintf("it ran only %d cases", ran)
	case f.Cases > 0:
		return fmt.Sprintf("it ran %d of its %d cases", ran, share)
	}
	return fmt.Sprintf("it ran for %v of its %v", f.State.Elapsed.Round(time.Second), f.Time)
}

func write(path string, f File) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return report.Write(path, append(data, '\n'))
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
	if len(data) > maxFileSize {
		return f, fmt.Errorf("%s is larger than %d MiB, the limit", path, maxFileSize>>20)
	}
	// The version is read first, since the rest of a later version may not parse.
	var head struct {
		Version  int
		Protocol string
	}
	err = json.Unmarshal(data, &head)
	switch {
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
