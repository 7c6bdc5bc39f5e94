package seedfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locksim/locksim/internal/schedule"
)

// maxFileSize bounds a saved seed.
const maxFileSize = 256 << 10

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// Decode reads and checks a saved or typed schedule. Its errors name the line,
// except that a mistake of syntax is placed only as well as the YAML library places it.
func Decode(r io.Reader) (File, error) {
	data, err := ReadText(r)
	if err != nil {
		return File{}, err
	}
	root, err := parse(data)
	if err != nil {
		return File{}, err
	}
	// The version comes first, so that a newer file is not blamed for its new fields.
	if err := checkVersion(root); err != nil {
		return File{}, err
	}
	if err := foldMapping(root, reflect.TypeFor[document]()); err != nil {
		return File{}, err
	}
	var d document
	if err := root.Decode(&d); err != nil {
		return File{}, err
	}
	f := d.file()
	_, err = schedule.Resolve(f.Schedule)
	invalid, ok := errors.AsType[*schedule.Error](err)
	if ok {
		return File{}, atLine(locate(root, invalid).Line, invalid)
	}
	return f, err
}

// ReadText returns as UTF-8 a file that a person has saved: a schedule, or settings that one is to hold.
func ReadText(r io.Reader) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d KiB, the limit", maxFileSize>>10)
	}
	// The YAML library names no line for a character that it cannot read.
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsFunc(line, isControl) {
			return nil, atLine(i+1, errors.New("it is not plain text in UTF-8: save the file as UTF-8"))
		}
	}
	// Text pasted from a web page has no-break spaces, which YAML takes for letters.
	return bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" ")), nil
}

func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\r' }

// parse returns the root of the file's one YAML document.
func parse(data []byte) (*yaml.Node, error) {
	var first, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	}
	if err != nil {
		// For some mistakes the library counts lines from zero, and it names none for the first.
		return nil, fmt.Errorf("it is not YAML: %w (the mistake may be below the line named, or on line 1 if none is)", err)
	}
	err = decoder.Decode(&next)
	onlyAMarker := err == nil && isNull(next.Content[0])
	if !errors.Is(err, io.EOF) && !onlyAMarker {
		return nil, atLine(max(next.Line, first.Line), errors.New("there is more after the schedule, and a file holds only one"))
	}
	return first.Content[0], nil
}

// checkVersion refuses a file that is newer than this reader.
func checkVersion(root *yaml.Node) error {
	n := valueOf(root, "version")
	if n == nil {
		return nil
	}
	// Folding reports a version that is no number.
	version, err := strconv.Atoi(n.Value)
	if err != nil || version <= Version {
		return nil
	}
	err = fmt.Errorf("this file is version %d, and this locksim reads up to version %d: upgrade it", version, Version)
	return atLine(n.Line, err)
}

// valueOf returns the value of key in mapping, or nil.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if strings.EqualFold(pair[0].Value, key) {
			return pair[1]
		}
	}
	return nil
}

// locate returns the node under the folded root that e is about, or the nearest one that is written.
func locate(root *yaml.Node, e *schedule.Error) *yaml.Node {
	mapping := root
	if e.Fault > 0 {
		mapping = valueOf(root, "faults").Content[e.Fault-1]
	}
	return cmp.Or(valueOf(mapping, e.Field), mapping)
}
