package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// version is that of the adapter protocol.
const version = 1

// A Declaration is what an adapter says of its lock. The fields are those of engine.Protocol.
type Declaration struct {
	Name                                  string
	TTL                                   time.Duration
	Sessions, Renewed                     bool
	FineTTL, ReliableRelease, ReleaseOnce bool
	Workers, Permits                      int
	Fence                                 engine.Fence
	Setup                                 bool
	// Promises has only those that the adapter gives.
	Promises map[checker.Property][]schedule.Kind
}

// ready is an adapter's first line.
type ready struct {
	Event           string              `json:"event"`
	Version         int                 `json:"version"`
	Now             float64             `json:"now"`
	Name            string              `json:"name"`
	Lease           string              `json:"lease"`
	TTL             float64             `json:"ttl"`
	FineTTL         bool                `json:"fine_ttl"`
	ReliableRelease bool                `json:"reliable_release"`
	ReleaseOnce     bool                `json:"release_once"`
	Workers         int                 `json:"workers"`
	Permits         int                 `json:"permits"`
	Fence           string              `json:"fence"`
	Promises        map[string][]string `json:"promises"`
	Setup           bool                `json:"setup"`
}

func parseReady(line []byte) (r ready, err error) {
	err = json.Unmarshal(line, &r)
	switch {
	case err != nil:
		return r, nonsense(line, err)
	case r.Event != "ready":
		return r, nonsense(line, errors.New(`the first line must be the event "ready"`))
	case r.Version != version:
		return r, fmt.Errorf("it speaks version %d of the adapter protocol, and this locksim version %d", r.Version, version)
	}
	return r, nil
}

const maxName = 100

func (r ready) declaration() (d Declaration, err error) {
	if r.TTL < 0 || r.TTL > float64(24*time.Hour/time.Millisecond) {
		return d, fmt.Errorf("its ttl, %g ms, must be from 0 to 24 hours", r.TTL)
	}
	d = Declaration{
		Name: text.Clip(r.Name, maxName), TTL: time.Duration(r.TTL * float64(time.Millisecond)), Workers: r.Workers, Setup: r.Setup,
		Permits: r.Permits, FineTTL: r.FineTTL, ReliableRelease: r.ReliableRelease, ReleaseOnce: r.ReleaseOnce,
	}
	if r.Lease != "" {
		lease, err := text.Find("lease", r.Lease, []string{"timed", "session", "renewed"})
		if err != nil {
			return d, err
		}
		d.Sessions, d.Renewed = lease == "session", lease == "renewed"
	}
	if r.Fence != "" {
		fences := map[string]engine.Fence{"tokens": engine.FenceTokens, "writes": engine.FenceWrites, "versions": engine.FenceVersions}
		fence, err := text.Find("fence", r.Fence, slices.Sorted(maps.Keys(fences)))
		if err != nil {
			return d, err
		}
		d.Fence = fences[fence]
	}
	d.Promises, err = parsePromises(r.Promises)
	return d, err
}

func parsePromises(given map[string][]string) (map[checker.Property][]schedule.Kind, error) {
	promises := map[checker.Property][]schedule.Kind{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, err := text.Find("property", name, checker.Properties())
		if err != nil {
			return nil, err
		}
		promises[property] = nil
		if given[name] == nil {
			continue
		}
		kinds, err := schedule.ParseKinds(text.Join(append([]string{"none"}, given[name]...), ","))
		if err != nil {
			return nil, err
		}
		promises[property] = append([]schedule.Kind{}, kinds...)
	}
	return promises, nil
}
