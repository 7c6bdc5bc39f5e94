package seedfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/text"
)

// fold rewrites n, the value of key, so that the YAML library can decode it into
// a t: each key gets the spelling of its tag, and a lone value becomes a list of one.
// It refuses aliases, and whatever is nested deeper than t.
func fold(key string, n *yaml.Node, t reflect.Type) error {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return foldMapping(n, t)
	case reflect.Slice:
		return foldList(key, n, t)
	}
	if err := foldScalar(n, t); err != nil {
		return atLine(n.Line, fmt.Errorf("%s: %w", key, err))
	}
	return nil
}

func foldMapping(n *yaml.Node, t reflect.Type) error {
	keys, types := keysOf(t)
	if n.Kind != yaml.MappingNode {
		return atLine(n.Line, fmt.Errorf(`expected fields such as "%s: ...", with a space after the colon`, keys[0]))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		name, value := pair[0], pair[1]
		key, err := text.Find("field", name.Value, keys)
		switch {
		case err != nil:
			return atLine(name.Line, err)
		case seen[key]:
			return atLine(name.Line, fmt.Errorf("%s is given twice", key))
		case isNull(value) && key != "faults":
			return atLine(name.Line, fmt.Errorf("%s has no value", key))
		}
		seen[key] = true
		name.SetString(key)
		if err := fold(key, value, types[key]); err != nil {
			return err
		}
	}
	return nil
}

// keysOf returns the keys of t, which is a tagged struct or verdicts, and the type of each key's value.
func keysOf(t reflect.Type) ([]string, map[string]reflect.Type) {
	var keys []string
	types := map[string]reflect.Type{}
	add := func(key string, value reflect.Type) {
		keys = append(keys, key)
		types[key] = value
	}
	if t == reflect.TypeFor[verdicts]() {
		for _, property := range checker.Properties() {
			add(string(property), t.Elem())
		}
		return keys, types
	}
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		add(key, field.Type)
	}
	return keys, types
}

func foldList(key string, n *yaml.Node, t reflect.Type) error {
	if isNull(n) {
		*n = yaml.Node{Kind: yaml.SequenceNode, Line: n.Line}
	}
	if n.Kind != yaml.SequenceNode {
		lone := *n
		*n = yaml.Node{Kind: yaml.SequenceNode, Line: n.Line, Content: []*yaml.Node{&lone}}
	}
	for _, item := range n.Content {
		if err := fold(key, item, t.Elem()); err != nil {
			return err
		}
	}
	return nil
}

// foldScalar makes n a string, so that t reads the text as it was typed. It also
// tries to decode n, since the library would not say where t's error arose.
func foldScalar(n *yaml.Node, t reflect.Type) error {
	if n.Kind != yaml.ScalarNode {
		return errors.New("expected a single value, written out in place")
	}
	if n.Style != yaml.LiteralStyle || t.Kind() != reflect.String { // a block holds a file, whose indents may matter
		n.Value = strings.TrimSpace(n.Value)
	}
	n.SetString(n.Value)
	return n.Decode(reflect.New(t).Interface())
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
