package seedfile

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// Encode writes a file as a person would, with the defaults left out.
func Encode(f File) []byte {
	version := Version
	f.Schedule = Brief(f.Schedule)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(writeMapping(fileFields(&f, &version), 0)); err != nil {
		panic(err) // the nodes are our own, and the writer is memory
	}
	return out.Bytes()
}

// Brief returns s with zero in each field that has its default, except for the
// few that a reader wants to see. An invalid s is returned as it is.
func Brief(s schedule.Schedule) schedule.Schedule {
	full, err := schedule.Resolve(s)
	if err != nil {
		return s
	}
	s = schedule.Clone(full)
	// Resolving is linear in the faults, so each is tried in a schedule of its own.
	for i := range s.Faults {
		lone := full
		lone.Faults = s.Faults[i : i+1]
		clearDefaults(&lone, faultFields(&s.Faults[i]), "kind", "client", "at", "for", "by")
	}
	clearDefaults(&s, scheduleFields(&s), "clients", "ttl", "faults")
	return s
}

func clearDefaults(s *schedule.Schedule, fields []field, keep ...string) {
	want, _ := schedule.Resolve(*s)
	for _, f := range fields {
		if was := f.write(); was != nil && !slices.Contains(keep, f.key) {
			f.clear()
			if got, err := schedule.Resolve(*s); err != nil || !reflect.DeepEqual(got, want) {
				_ = f.read(was) // it reads what it wrote
			}
		}
	}
}

func writeMapping(fields []field, style yaml.Style) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode, Style: style}
	for _, f := range fields {
		if value := f.write(); value != nil {
			n.Content = append(n.Content, writeText(f.key), value)
		}
	}
	return n
}

func writeText[T ~string](s T) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: string(s)}
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func writeNumber[T int | uint64 | float64](v T) *yaml.Node { return plain(fmt.Sprint(v)) }

func writeFlag(v bool) *yaml.Node { return plain(strconv.FormatBool(v)) }

// writeDuration keeps to seconds, which are easier to hold against a TTL than 1m15s.
func writeDuration(d time.Duration) *yaml.Node {
	if d.Abs() < time.Second || d%time.Millisecond != 0 {
		return plain(d.String())
	}
	return plain(strconv.FormatFloat(float64(d.Milliseconds())/1000, 'f', -1, 64) + "s")
}

func writeList[T any](write func(T) *yaml.Node) func([]T) *yaml.Node {
	return func(items []T) *yaml.Node {
		if len(items) == 0 {
			return nil
		}
		n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range items {
			n.Content = append(n.Content, write(item))
		}
		return n
	}
}

func writeFaults(faults []schedule.Fault) *yaml.Node {
	n := writeList(func(f schedule.Fault) *yaml.Node { return writeMapping(faultFields(&f), yaml.FlowStyle) })(faults)
	if n != nil {
		n.Style = 0
	}
	return n
}

func writeVerdicts(verdicts map[checker.Property]checker.Verdict) *yaml.Node {
	var fields []field
	for _, property := range checker.Properties() {
		verdict := verdicts[property]
		fields = append(fields, textField(string(property), &verdict))
	}
	return writeMapping(fields, yaml.FlowStyle)
}
