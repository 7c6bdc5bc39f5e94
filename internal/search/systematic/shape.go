package systematic

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"unicode"

	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/trace"
)

// A shaper takes from a decoded message what differs each time that a lock takes one step: its ids, times and names.
type shaper struct {
	names []string // of the nodes and the locks
}

// exchange is the shape of a request and its answer: "SET/6 = nil".
func (sh shaper) exchange(step survey.Step) string {
	request := fmt.Sprint(step.Line.Verb, "/", strings.Count(step.Line.Text, " ")+1)
	if step.Line.Exchange == 0 {
		return request
	}
	return request + " = " + sh.result(step.Answer)
}

// result is the shape of an answer: its first two words, and of a number or a list only whether it is empty.
func (sh shaper) result(answer trace.Line) string {
	if answer.Kind == "" {
		return "no answer"
	}
	const kept = 2
	var words []string
	for word := range strings.FieldsSeq(answer.Text) {
		if strings.HasPrefix(word, "[") && !strings.HasPrefix(word, "[]") {
			return strings.Join(append(words, "[…]"), " ")
		}
		words = append(words, sh.word(strings.Trim(word, "(),:;")))
		if len(words) == kept {
			break
		}
	}
	return strings.Join(words, " ")
}

// word returns a word of the server's own as it is, and # for a value.
func (sh shaper) word(word string) string {
	const longest = 15 // a random value that is longer may have no digit
	if slices.Contains([]string{"0", "-1", "-2", "[]"}, word) {
		return word
	}
	isValue := len(word) > longest || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	if isValue || slices.Contains(sh.names, word) {
		return "#"
	}
	return word
}

// behaviour sums up what a run's nodes asked and were told. Its features are the pairs of steps that followed one
// another, in order of value, and its signature stands for the whole order. A poll that repeats counts once.
func (sh shaper) behaviour(steps []survey.Step) (signature uint64, features []uint32) {
	const idLength = 8
	whole := fnv.New64a()
	senders := map[string]string{} // the first node to send each id
	lastOf := map[string]string{}  // by node
	var before, beforeNode string
	for _, step := range steps {
		var shape string
		switch step.Kind {
		case survey.Request:
			// A value that two nodes share may be an owner that they have in common.
			borrowed := 0
			for word := range strings.FieldsSeq(step.Line.Text) {
				if len(word) >= idLength && senders[word] == "" {
					senders[word] = step.Node
				} else if len(word) >= idLength && senders[word] != step.Node {
					borrowed++
				}
			}
			shape = fmt.Sprint(step.Call, " ", sh.exchange(step), " ", borrowed)
		case survey.Anchor:
			shape = string(step.From.Anchor)
		case survey.Notice, survey.Close:
			shape = string(step.Line.Kind)
		}
		if shape == "" || shape == lastOf[step.Node] {
			continue
		}
		lastOf[step.Node] = shape
		fmt.Fprintln(whole, step.Node, shape)
		features = append(features, uint32(hash(before, shape, beforeNode == step.Node)))
		before, beforeNode = shape, step.Node
	}
	slices.Sort(features)
	return whole.Sum64(), slices.Compact(features)
}

// hash is the same on every machine.
func hash(parts ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, parts...)
	sum := h.Sum64()
	sum = (sum ^ sum>>32) * 0x9e3779b97f4a7c15 // FNV mixes its last bytes poorly
	return sum ^ sum>>29
}
