package seedfile

import (
	"bytes"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// Encode writes a file as a person would, with the defaults left out.
func Encode(f File) []byte {
	f.Schedule = Brief(f.Schedule)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(documentOf(f)); err != nil {
		panic(err) // every document can be encoded, and the writer is memory
	}
	return out.Bytes()
}

// MarshalYAML puts a fault on one line.
func (f fault) MarshalYAML() (any, error) {
	type fields fault // has no MarshalYAML
	var n yaml.Node
	err := n.Encode(fields(f))
	n.Style = yaml.FlowStyle
	return &n, err
}

// MarshalYAML puts the verdicts on one line, in the order of the properties.
func (v verdicts) MarshalYAML() (any, error) {
	n := yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, property := range checker.Properties() {
		if v[property] != "" {
			key := yaml.Node{Kind: yaml.ScalarNode, Value: string(property)}
			value := yaml.Node{Kind: yaml.ScalarNode, Value: string(v[property])}
			n.Content = append(n.Content, &key, &value)
		}
	}
	return &n, nil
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
		clearDefaults(&lone, &s.Faults[i], "Kind", "Client", "At", "For", "By")
	}
	clearDefaults(&s, &s, "Clients", "TTL", "Faults")
	return s
}

// clearDefaults zeroes each field of part, a struct within s, without which s
// resolves to the same schedule. It leaves the fields named in keep.
func clearDefaults[T any](s *schedule.Schedule, part *T, keep ...string) {
	want, _ := schedule.Resolve(*s)
	for field, value := range reflect.ValueOf(part).Elem().Fields() {
		if value.IsZero() || slices.Contains(keep, field.Name) {
			continue
		}
		before := *part
		value.SetZero()
		got, err := schedule.Resolve(*s)
		if err != nil || !reflect.DeepEqual(got, want) {
			*part = before
		}
	}
}
