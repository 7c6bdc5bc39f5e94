// Package seedfile reads and writes saved seeds: YAML files that hold a schedule,
// and the verdicts that it gave.
package seedfile

import (
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// Version is the newest version of the file format.
const Version = 1

// A File is a saved seed: a schedule, and what it gave when it was saved.
type File struct {
	Protocol string
	Schedule schedule.Schedule
	// Found says where a search found it, and Wall that it ran on real time.
	Found    Origin
	Wall     bool
	Verdicts map[checker.Property]checker.Verdict
	Digest   string
}

// An Origin is the seed of a search and the number of one of its cases, from 1.
type Origin struct {
	Seed uint64
	Case int
}

// A field is one key of a mapping, tied to a place in a value.
type field struct {
	key   string
	read  func(*yaml.Node) error
	write func() *yaml.Node
	clear func() // sets it to zero
}

func bind[T any](key string, place *T, read func(*yaml.Node) (T, error), write func(T) *yaml.Node) field {
	return field{
		key: key,
		read: func(n *yaml.Node) (err error) {
			*place, err = read(n)
			return err
		},
		write: func() *yaml.Node {
			if v := reflect.ValueOf(*place); v.IsZero() {
				return nil
			}
			return write(*place)
		},
		clear: func() { *place = *new(T) },
	}
}

func textField[T ~string](key string, place *T) field {
	return bind(key, place, readText[T], writeText[T])
}
func count(key string, place *int) field { return bind(key, place, readCount, writeNumber[int]) }
func flag(key string, place *bool) field { return bind(key, place, readFlag, writeFlag) }

func duration(key string, place *time.Duration) field {
	return bind(key, place, readLength, writeDuration)
}

func scheduleFields(s *schedule.Schedule) []field {
	return []field{
		bind("seed", &s.Seed, readSeed, writeNumber[uint64]),
		count("clients", &s.Clients),
		bind("names", &s.Names, readList(readText[string]), writeList(writeText[string])),
		count("workers", &s.Workers),
		bind("locks", &s.Locks, readList(readText[string]), writeList(writeText[string])),
		textField("workload", &s.Workload),
		flag("cluster", &s.Cluster),
		duration("ttl", &s.TTL),
		count("rounds", &s.Rounds),
		duration("work", &s.Work),
		duration("think", &s.Think),
		duration("patience", &s.Patience),
		flag("vary", &s.Vary),
		flag("together", &s.Together),
		bind("renew", &s.NoRenew, readNegated, func(no bool) *yaml.Node { return writeFlag(!no) }),
		flag("recheck", &s.Recheck),
		flag("reenter", &s.Reenter),
		flag("shared", &s.Shared),
		textField("on-error", &s.OnError),
		bind("faults", &s.Faults, readList(readFault), writeFaults),
	}
}

func faultFields(f *schedule.Fault) []field {
	return []field{
		textField("kind", &f.Kind),
		textField("client", &f.Client),
		textField("at", &f.At),
		count("round", &f.Round),
		bind("after", &f.After, readDuration, writeDuration),
		count("message", &f.Message),
		duration("for", &f.For),
		bind("by", &f.By, readLength, writeDuration),
		bind("drift", &f.Drift, readRate, writeNumber[float64]),
		textField("mode", &f.Mode),
		bind("servers", &f.Servers, readList(readIndex), writeList(writeNumber[int])),
		textField("link", &f.Link),
	}
}

func originFields(o *Origin) []field {
	return []field{bind("seed", &o.Seed, readSeed, writeNumber[uint64]), count("case", &o.Case)}
}

func fileFields(f *File, version *int) []field {
	fields := []field{count("version", version), textField("protocol", &f.Protocol)}
	return append(append(fields, scheduleFields(&f.Schedule)...),
		bind("found", &f.Found, readOrigin, func(o Origin) *yaml.Node { return writeMapping(originFields(&o), yaml.FlowStyle) }),
		bind("clock", &f.Wall, readClock, func(bool) *yaml.Node { return writeText("wall") }),
		bind("verdicts", &f.Verdicts, readVerdicts, writeVerdicts),
		textField("digest", &f.Digest),
	)
}
