package history_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
)

func TestVersion3StaysReadable(t *testing.T) {
	file := sample(t, "version-3.jsonl")
	h := decode(t, file)
	assert.Equal(t, 2, h.Ops[0].Permits)
	assert.Equal(t, file, encode(t, h))
	assert.Equal(t, "886749a3b13ea2c2", h.Digest(), "saved schedules hold digests")
	assert.NotEqual(t, h.Digest(), decode(t, strings.ReplaceAll(file, `"permits":2`, `"permits":3`)).Digest())
	assert.Equal(t, h, decode(t, strings.NewReplacer(`"permits":2`, `"Permits":"2"`, "\n", "\r\n").Replace(file)))
}

func TestErrorsOfVersion3NameTheLineAndTheCause(t *testing.T) {
	const (
		first   = `{"client":"A","op":"acquire","grant":"1","call":"1s","return":"2s","outcome":"ok","permits":2}`
		acquire = `{"client":"B","op":"acquire","grant":"2","call":"3s"`
	)
	for second, want := range map[string]string{
		acquire + `}`:                             `"permits" is 1 here, and 2 on an earlier acquire`,
		acquire + `,"permits":3}`:                 `"permits" is 3 here, and 2 on an earlier acquire`,
		acquire + `,"permits":0}`:                 `"permits" is 0, and must be from 1 to 10000`,
		acquire + `,"permits":4294967298}`:        `must be from 1 to 10000`,
		acquire + `,"permits":"two"}`:             `"permits" is "two"`,
		acquire + `,"permits":2,"mode":"shared"}`: "a semaphore has no shared mode",
		`{"client":"A","op":"release","grant":"1","call":"3s","permits":2}`: `only an acquire can have "permits"`,
	} {
		_, err := history.Decode(strings.NewReader(first+"\n\n"+second), history.DecodeOptions{})
		require.ErrorContains(t, err, want)
		assert.True(t, strings.HasPrefix(err.Error(), "line 3: "), err.Error())
	}
}
